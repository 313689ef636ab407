/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people read them. A result lasts to the end of the statement that uses it. */
#ifndef CLI_UTIL_NUMBER_TEXT_H
#define CLI_UTIL_NUMBER_TEXT_H

#include <stdint.h>

#include <ktally.h>

#define UNSCALED ((struct ktally_fraction){ 1, 1 })

struct number_text {
	char text[64];
};

/* At least four significant digits, and no exponent. */
struct number_text format_rounded(double number);

/* A raw value in its units, with enough decimals to show a step of one. */
struct number_text format_scaled(int64_t value, struct ktally_fraction multiplier);

struct number_text format_duration(uint64_t ns);
struct number_text format_size(uint64_t bytes);

static inline double scaled(double value, struct ktally_fraction multiplier)
{
	return value * multiplier.numerator / multiplier.denominator;
}

#endif /* CLI_UTIL_NUMBER_TEXT_H */
