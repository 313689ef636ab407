/* SPDX-License-Identifier: GPL-2.0 */
/* What the benchmarks in C and C++ share. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ktally.h>
#include <lib/core/clock.h>

/* run-each prunes this category, so it is none that a board's own counters have. */
#define BENCH_CATEGORY "ktally_bench"

/* Native methods take turns, a batch at a time, and each figure is the median of its batches. */
#define BATCHES 201

static inline double now_ns(void)
{
	return (double)ktally_clock_ns(CLOCK_MONOTONIC);
}

static inline int compare_times(const void *a, const void *b)
{
	double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

static inline double median(double times[BATCHES])
{
	qsort(times, BATCHES, sizeof(*times), compare_times);
	return times[BATCHES / 2];
}

/* One line for summarize.py. @name is a format. */
static inline __attribute__((format(printf, 3, 4)))
void print_result(double value, const char *unit, const char *name, ...)
{
	va_list arguments;

	va_start(arguments, name);
	vprintf(name, arguments);
	va_end(arguments);
	printf("\t%.3f\t%s\n", value, unit);
	fflush(stdout);
}

/* The rest end the benchmark if they fail. */

static inline int must(int result)
{
	if (result < 0)
		errx(1, "%s", ktally_error());
	return result;
}

static inline void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static inline void expect(int64_t expected, int64_t found, const char *what)
{
	if (found != expected)
		errx(1, "%s: expected %lld, found %lld", what, (long long)expected,
		     (long long)found);
}

static inline struct ktally_counter *bench_counter(const char *name, uint32_t cores)
{
	struct ktally_counter_info info = {};
	struct ktally_counter *counter;

	info.category = BENCH_CATEGORY;
	info.name = name;
	info.cores = cores;
	counter = ktally_counter_register(&info);
	must(counter ? 0 : -1);
	return counter;
}

static inline void need_module(void)
{
	if (ktally_connection_error())
		errx(1, "%s", ktally_connection_error());
}

static inline void stay_on_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
}

static inline pid_t fork_or_die(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return pid;
}

/* Waits for every child. */
static inline void reap(void)
{
	int status;

	while (wait(&status) > 0)
		expect(0, status, "a child's wait status");
}

#endif
