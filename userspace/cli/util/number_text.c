// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <analysis/text/decimal.h>

#include "util/number_text.h"

#define MAX_DECIMALS 15

static struct figure with_decimals(long double number, int decimals)
{
	struct figure figure;
	char *end;

	/* Zero times a negative multiplier would print as -0. */
	snprintf(figure.text, sizeof(figure.text), "%.*Lf", decimals, number ? number : 0);
	if (!decimals)
		return figure;
	end = strchr(figure.text, '\0');
	while (end[-1] == '0')
		end--;
	end[end[-1] == '.' ? -1 : 0] = '\0';
	return figure;
}

struct figure figure_rounded(double number)
{
	double decimals = number ? 3 - floor(log10(fabs(number))) : 0;

	return with_decimals(number, fmin(fmax(decimals, 0), MAX_DECIMALS));
}

struct figure figure_scaled(int64_t value, struct ktally_fraction multiplier)
{
	struct figure figure;

	if (multiplier.numerator == 1 && multiplier.denominator == 1) {
		snprintf(figure.text, sizeof(figure.text), "%lld", (long long)value);
		return figure;
	}
	/* Eighths and the like need more decimals than their denominator has digits. */
	return with_decimals((long double)value * multiplier.numerator / multiplier.denominator,
			     fmax(ceil(log10(multiplier.denominator)), 3));
}

static struct figure with_unit(double number, const char *unit)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.48s %s", figure_rounded(number).text, unit);
	return figure;
}

struct figure figure_duration(uint64_t ns)
{
	struct figure figure;

	ktally_duration_text(figure.text, ns);
	return figure;
}

struct figure figure_size(uint64_t bytes)
{
	if (bytes < 1 << 10)
		return with_unit(bytes, "B");
	if (bytes < 1 << 20)
		return with_unit(bytes / 0x1p10, "KiB");
	if (bytes < 1 << 30)
		return with_unit(bytes / 0x1p20, "MiB");
	return with_unit(bytes / 0x1p30, "GiB");
}
