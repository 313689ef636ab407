/* SPDX-License-Identifier: GPL-2.0 */
/* Prometheus's base units, and values in them. */
#ifndef CLI_METRICS_UNIT_H
#define CLI_METRICS_UNIT_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>

#include <ktally.h>

/**
 * struct base_unit - what a counter's units come to
 * @name: such as "seconds"; NULL for other units, which are left as they are
 * @per_second: the units are a rate of that
 * @factor: with @divisor, how many of the base unit make one of the counter's
 * @divisor: see @factor
 */
struct base_unit {
	const char *name;
	bool per_second;
	uint64_t factor;
	uint64_t divisor;
};

/* What follows the lower-case @word, if @text starts with it in any case, or NULL. */
static inline const char *after_word(const char *text, const char *word)
{
	for (; *word; word++, text++)
		if (tolower((unsigned char)*text) != *word)
			return NULL;
	return text;
}

struct base_unit base_unit_of(const char *units);

/* For the caller to free. It is exact if nothing scales it, and otherwise the nearest double. */
char *base_unit_value(const struct base_unit *unit, int64_t raw, struct ktally_fraction multiplier);

#endif /* CLI_METRICS_UNIT_H */
