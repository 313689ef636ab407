/* SPDX-License-Identifier: GPL-2.0 */
/* Finds numbers in the text that drivers print. */
#ifndef CLI_BOARD_NUMBER_H
#define CLI_BOARD_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_DECIMALS 9

/**
 * struct number_format - which number of a text is wanted, and how
 * @skip: how many numbers come before it
 * @decimals: the result counts steps of this many decimal places
 * @hex: numbers are hexadecimal even without 0x
 */
struct number_format {
	unsigned int skip;
	unsigned int decimals;
	bool hex;
};

/**
 * struct number - one that was found
 * @value: rounded to the format's decimals; above INT64_MAX it wraps, as counters do
 * @decimals: how many the text has
 */
struct number {
	int64_t value;
	unsigned int decimals;
};

/* Returns NULL, or why there is no such number. */
const char *number_find(const char *text, const struct number_format *format,
			struct number *number);

/* How many steps of that many decimal places make 1. */
uint32_t number_scale(unsigned int decimals);

#endif /* CLI_BOARD_NUMBER_H */
