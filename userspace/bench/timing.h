/* SPDX-License-Identifier: GPL-2.0 */
/* Methods take turns, a batch at a time, and each figure is the median of its batches. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdlib.h>
#include <time.h>

#define BATCHES 201

static inline double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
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

#endif
