// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose spans are known. Its arguments are a scene and a count:
 *
 *   infer N     N tagged inferences: run { conv, relu, conv }, with measurements
 *   threads N   eight threads that each make N spans, outer { inner }, flat out
 *   die N       N whole spans inside two open ones, then SIGKILL
 *   profile N   as infer, printing its own statistics and then its JSON to standard error
 *   named N     N spans, instants and measurements named by the third argument
 *   frames N    an untagged span, then N frames that are tagged from 0, then an untagged span
 *   jump N      N requests that each abandon a span by longjmp(), then 100 whole spans
 *   goto N      a recursion N deep, whose innermost call jumps over its KTALLY_SPAN()
 *   overlap N   N times, spans that overlap each other in every way
 */
#include <err.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <ktally/profile.h>

#define NR_THREADS 8

static long count;

static void convolve(double macs)
{
	KTALLY_SPAN("CpuAcc", "conv");

	ktally_measure("work", macs, "MACs");
}

static void infer(void)
{
	ktally_thread_instruments(true, NULL, 0);
	for (long i = 1; i <= count; i++) {
		struct ktally_span *run, *relu;

		ktally_tag(i);
		run = ktally_span_begin("CpuRef", "run");
		convolve(100);
		relu = ktally_span_begin("CpuRef", "relu");
		ktally_measure("sparsity", 0.25, "");
		ktally_span_end(relu);
		convolve(300);
		ktally_span_end(run);
	}
}

static void *trace_flat_out(void *unused)
{
	for (long i = 0; i < count / 2; i++) {
		KTALLY_SPAN("CpuRef", "outer");
		KTALLY_SPAN("CpuRef", "inner");
	}
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, trace_flat_out, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void die(void)
{
	ktally_span_begin("CpuRef", "main");
	for (long i = 0; i < count; i++)
		ktally_span_end(ktally_span_begin("CpuRef", "step"));
	ktally_span_begin("CpuRef", "fatal");
	raise(SIGKILL);
}

static void profile_self(void)
{
	struct ktally_profile *profile = ktally_profile_start(KTALLY_PROFILE_JSON, 0);

	if (!profile)
		errx(EXIT_FAILURE, "%s", ktally_error());
	setlocale(LC_NUMERIC, "");
	infer();
	if (ktally_profile_stop(profile) || ktally_profile_print(profile, stdout) ||
	    ktally_profile_print_json(profile, stderr))
		errx(EXIT_FAILURE, "%s", ktally_error());
	ktally_profile_free(profile);
}

static void use_name(const char *name)
{
	for (long i = 0; i < count; i++) {
		KTALLY_SPAN(name, name);

		ktally_instant(name, name);
		ktally_measure(name, 1, name);
	}
}

static void step(const char *name)
{
	KTALLY_SPAN("app", name);
}

static void tag_from_zero(void)
{
	step("load");
	for (long i = 0; i < count; i++) {
		ktally_tag(i);
		step("frame");
	}
	ktally_tag(0);
	step("unload");
}

static void abandon(jmp_buf back)
{
	KTALLY_SPAN("app", "abandoned");

	longjmp(back, 1);
}

static void handle_request(void)
{
	KTALLY_SPAN("app", "request");
	jmp_buf back;

	if (!setjmp(back))
		abandon(back);
}

static void jump(void)
{
	KTALLY_SPAN("app", "main");

	for (long i = 0; i < count; i++)
		handle_request();
	for (int i = 0; i < 100; i++)
		step("later");
}

/* Clang refuses such a jump. Its registers and stack are full of the callers' handles. */
static __attribute__((noinline)) void recurse(long depth)
{
#ifdef __clang__
	if (!depth)
		return;
#else
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
	if (!depth)
		goto out;
#endif
	KTALLY_SPAN("app", "level");

	recurse(depth - 1);
	step("after");
#ifndef __clang__
out:
	;
#endif
}

static void *end_span(void *span)
{
	ktally_span_end(span);
	return NULL;
}

static void overlap(void)
{
	KTALLY_SPAN("app", "main");
	struct timespec now;

	for (long i = 0; i < count; i++) {
		uint64_t explicit = ktally_async_begin("app", "explicit"), ns;
		struct ktally_span *first = ktally_span_begin("app", "first");
		struct ktally_span *second = ktally_span_begin("app", "second");
		struct ktally_span *moved;
		pthread_t thread;

		ktally_span_end(first);
		moved = ktally_span_begin("app", "moved");
		step("work");
		ktally_span_end(second);
		if (pthread_create(&thread, NULL, end_span, moved) || pthread_join(thread, NULL))
			errx(EXIT_FAILURE, "cannot run a thread");
		ktally_async_end(explicit);
		clock_gettime(CLOCK_MONOTONIC, &now);
		ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
		ktally_span_at("app", "given", ns - 1234, ns);
	}
	ktally_span_at("app", "backwards", 2, 1);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(EXIT_FAILURE, "give a scene and a count");
	count = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "infer"))
		infer();
	else if (!strcmp(argv[1], "threads"))
		run_threads();
	else if (!strcmp(argv[1], "die"))
		die();
	else if (!strcmp(argv[1], "profile"))
		profile_self();
	else if (!strcmp(argv[1], "frames"))
		tag_from_zero();
	else if (!strcmp(argv[1], "jump"))
		jump();
	else if (!strcmp(argv[1], "goto"))
		recurse(count);
	else if (!strcmp(argv[1], "overlap"))
		overlap();
	else if (!strcmp(argv[1], "named") && argc > 3)
		use_name(argv[3]);
	else
		errx(EXIT_FAILURE, "%s is no scene", argv[1]);
	return EXIT_SUCCESS;
}
