// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <analysis/print/number.h>

#include "capture/digits.h"
#include "util/number_text.h"

/* Writes @value divided by ten to the power of @decimals. */
static inline char *put_decimal(char *out, int64_t value, int decimals)
{
	if (value < 0)
		*out++ = '-';
	return ktally_put_trimmed(out, value < 0 ? -(uint64_t)value : (uint64_t)value, decimals);
}

char *put_integer(char *out, int64_t value)
{
	return put_decimal(out, value, 0);
}

char *put_real(char *out, double number, double least_digits)
{
	double power = 1;
	int decimals = 0;

	if (fabs(number) >= 1e15 || (number && fabs(number) * 1e10 < 1))
		return out + snprintf(out, MAX_NUMBER_SIZE, "%.15g", number);
	while (number && fabs(number) * power < least_digits) {
		power *= 10;
		decimals++;
	}
	return put_decimal(out, llround(number * power), decimals);
}

char *put_scaled(char *out, int64_t value, struct ktally_fraction multiplier)
{
	uint64_t power = 1;
	int decimals = 0;
	int64_t product;

	for (; power < multiplier.denominator; power *= 10)
		decimals++;
	if (power == multiplier.denominator &&
	    !__builtin_mul_overflow(value, multiplier.numerator, &product))
		return put_decimal(out, product, decimals);
	return put_real(out, scaled(value, multiplier), 1e14);
}
