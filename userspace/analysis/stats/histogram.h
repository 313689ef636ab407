/* SPDX-License-Identifier: MIT */
/* Durations counted in equal steps within each power of two, for percentiles. */
#ifndef KTALLY_ANALYSIS_STATS_HISTOGRAM_H
#define KTALLY_ANALYSIS_STATS_HISTOGRAM_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/*
 * There may be one for each of many names, so it covers only the powers of two
 * in use, and its counts have only the hexadecimal digits that they need: a plane
 * of the lowest digit of each, two to a byte, then a plane of the next.
 * It starts as zeros but for @step_bits, and ends with free(@planes).
 */
struct ktally_histogram {
	uint8_t *planes;
	uint16_t first;
	uint16_t nr_buckets;
	uint8_t nr_planes;
	uint8_t step_bits;	/* a power of two has two to the power of this steps */
};

/* Fails for lack of memory. */
int ktally_histogram_add(struct ktally_histogram *histogram, uint64_t value);

/* The middle of the bucket that has the value of @rank, which counts from 1. */
uint64_t ktally_histogram_at(const struct ktally_histogram *histogram, uint64_t rank);

#pragma GCC visibility pop

#endif
