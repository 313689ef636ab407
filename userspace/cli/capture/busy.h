/* SPDX-License-Identifier: GPL-2.0 */
/* The time that intervals cover, when they overlap and come in any order. */
#ifndef CLI_CAPTURE_BUSY_H
#define CLI_CAPTURE_BUSY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * It starts as zeros. Old intervals are folded into one to bound the memory, so an
 * interval that ends or begins among them makes the total an estimate.
 */
struct busy {
	struct busy_interval *intervals;
	size_t count;
	bool estimated;
};

void busy_add(struct busy *busy, uint64_t begin, uint64_t end);
uint64_t busy_total(const struct busy *busy);

#endif /* CLI_CAPTURE_BUSY_H */
