/* SPDX-License-Identifier: MIT */
/* Durations counted in equal steps within each power of two, for percentiles. */
#ifndef KTALLY_ANALYSIS_STATS_HISTOGRAM_H
#define KTALLY_ANALYSIS_STATS_HISTOGRAM_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/*
 * There may be one for each of many names, so it covers only the powers of two in use.
 * It starts as zeros but for @step_bits.
 */
struct ktally_histogram {
	uint8_t *counts;
	struct ktally_histogram *carries;	/* how often each count has wrapped, or NULL */
	uint16_t first;
	uint16_t nr_buckets;
	uint8_t step_bits;	/* a power of two has two to the power of this steps */
};

/* Fails for lack of memory. */
int ktally_histogram_add(struct ktally_histogram *histogram, uint64_t value);

/* The middle of the bucket that has the value of @rank, which counts from 1. */
uint64_t ktally_histogram_at(const struct ktally_histogram *histogram, uint64_t rank);
void ktally_histogram_release(struct ktally_histogram *histogram);

#pragma GCC visibility pop

#endif
