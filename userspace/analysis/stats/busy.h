/* SPDX-License-Identifier: MIT */
/* The time that intervals cover, when they overlap and come in any order. */
#ifndef KTALLY_ANALYSIS_STATS_BUSY_H
#define KTALLY_ANALYSIS_STATS_BUSY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/*
 * It starts as zeros, and ends with free(@intervals). Old intervals are folded into one to bound
 * the memory, so a new one that ends or begins among them makes the total an estimate.
 */
struct busy {
	struct busy_interval *intervals;
	size_t count;
	bool estimated;
};

/* Returns false for lack of memory. */
bool ktally_busy_add(struct busy *busy, uint64_t begin, uint64_t end);
uint64_t ktally_busy_total(const struct busy *busy);

#pragma GCC visibility pop

#endif
