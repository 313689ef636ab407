// SPDX-License-Identifier: GPL-2.0
/*
 * Times ktally_inc() beside an inline C11 atomic, on one thread and on two that
 * share one counter. It runs the same instructions with the module and without.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include <ktally.h>

#include "bench.h"

#define UPDATES		300000
#define MAX_THREADS	2

enum method { KTALLY, ATOMIC, NR_METHODS };

struct worker {
	pthread_t thread;
	int cpu;
	double ns[NR_METHODS][BATCHES];
};

static struct ktally_counter *counter;
static _Alignas(128) atomic_llong atomic_counter;
static _Alignas(128) pthread_barrier_t batch_start;

static double time_batch(enum method method)
{
	struct ktally_counter *target = counter;
	double start;

	pthread_barrier_wait(&batch_start);
	start = now_ns();
	if (method == KTALLY)
		for (int i = 0; i < UPDATES; i++)
			ktally_inc(target);
	else
		for (int i = 0; i < UPDATES; i++)
			atomic_fetch_add_explicit(&atomic_counter, 1, memory_order_relaxed);
	return (now_ns() - start) / UPDATES;
}

static void *work(void *context)
{
	struct worker *worker = context;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(worker->cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", worker->cpu);
	for (int batch = 0; batch < BATCHES; batch++)
		for (int method = 0; method < NR_METHODS; method++)
			worker->ns[method][batch] = time_batch(method);
	return NULL;
}

static double median_ns(const struct worker *workers, int threads, enum method method)
{
	double means[BATCHES] = { 0 };

	for (int batch = 0; batch < BATCHES; batch++)
		for (int i = 0; i < threads; i++)
			means[batch] += workers[i].ns[method][batch] / threads;
	return median(means);
}

static void run(const cpu_set_t *allowed, int threads)
{
	long long expected = (long long)threads * BATCHES * UPDATES;
	struct worker workers[MAX_THREADS];
	double ours, theirs;
	int cpu = 0;

	ktally_set(counter, 0);
	atomic_counter = 0;
	pthread_barrier_init(&batch_start, NULL, threads);
	for (int i = 0; i < threads; i++) {
		while (!CPU_ISSET(cpu, allowed))
			cpu++;
		workers[i].cpu = cpu++;
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < threads; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_barrier_destroy(&batch_start);
	if (ktally_read(counter) != expected || atomic_counter != expected)
		errx(1, "a total is wrong");

	ours = median_ns(workers, threads, KTALLY);
	theirs = median_ns(workers, threads, ATOMIC);
	figure(ours, "ns", "add.%d.ktally", threads);
	figure(theirs, "ns", "add.%d.atomic", threads);
}

int main(void)
{
	cpu_set_t allowed;

	counter = ktally_counter_register(&(struct ktally_counter_info){
		.category = "bench", .name = "Adds"
	});
	if (!counter)
		errx(1, "%s", ktally_error());
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot list the CPUs");
	for (int threads = 1; threads <= MAX_THREADS && threads <= CPU_COUNT(&allowed); threads++)
		run(&allowed, threads);
	return 0;
}
