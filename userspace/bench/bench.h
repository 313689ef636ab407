/* SPDX-License-Identifier: GPL-2.0 */
/* What the benchmarks in C and C++ share. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Native methods take turns, a batch at a time, and each figure is the median of its batches. */
#define BATCHES 201

static inline double clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline double now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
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

#endif
