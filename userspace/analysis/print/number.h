/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Numbers and durations as text. The library and the command both compile this. */
#ifndef KTALLY_ANALYSIS_PRINT_NUMBER_H
#define KTALLY_ANALYSIS_PRINT_NUMBER_H

#include <stdint.h>
#include <string.h>

/* The most that ktally_put_decimal() writes. */
#define KTALLY_DECIMAL_SIZE 31

/* 0 has none. */
static inline int ktally_count_digits(uint64_t value)
{
	static const uint64_t powers[] = {
		1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	/* A bit is worth 1233/4096 of a digit. */
	int least = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return least + (value >= powers[least]);
}

/*
 * Write @value divided by ten to the power of @decimals, which is under 29, and
 * return the end, with no NUL. printf() would take most of an export's time.
 */
static inline char *ktally_put_decimal(char *out, uint64_t value, int decimals)
{
	static const char pairs[10][20] = {
		"00010203040506070809", "10111213141516171819", "20212223242526272829",
		"30313233343536373839", "40414243444546474849", "50515253545556575859",
		"60616263646566676869", "70717273747576777879", "80818283848586878889",
		"90919293949596979899",
	};
	int digits = ktally_count_digits(value);
	char *end = out + (digits > decimals ? digits : decimals + 1) + !!decimals;
	char *first = end;

	if (decimals) {
		for (; decimals; decimals--, value /= 10)
			*--first = '0' + value % 10;
		*--first = '.';
	}
	for (; value >= 100; value /= 100)
		first = memcpy(first - 2, (const char *)pairs + 2 * (value % 100), 2);
	/* A single digit takes the place of the zero before it. */
	*out = ((const char *)pairs)[2 * value];
	first[-1] = ((const char *)pairs)[2 * value + 1];
	return end;
}

/* The same, without the zeros that would end the fraction. */
static inline char *ktally_put_trimmed(char *out, uint64_t value, int decimals)
{
	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	return ktally_put_decimal(out, value, decimals);
}

#define KTALLY_DURATION_SIZE KTALLY_DECIMAL_SIZE

/* Four significant digits and a unit. Return @out. */
static inline char *ktally_duration_text(char *out, uint64_t ns)
{
	const uint64_t second = 1000000000;
	const struct {
		uint64_t from, ns;
		const char *name;
	} units[] = {
		{ 3600 * second, 3600 * second, " h" }, { 600 * second, 60 * second, " min" },
		{ second, second, " s" }, { 1000000, 1000000, " ms" }, { 1000, 1000, " us" },
		{ 0, 1, " ns" },
	}, *unit = units;
	int decimals = 0;
	uint64_t step;

	while (ns < unit->from)
		unit++;
	for (step = unit->ns; step > 1 && ns < 1000 * step; step /= 10)
		decimals++;
	ns = ns / step + (2 * (ns % step) >= step);
	stpcpy(ktally_put_trimmed(out, ns, decimals), unit->name);
	return out;
}

#endif
