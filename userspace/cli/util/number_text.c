// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <analysis/print/number.h>

#include "util/number_text.h"

#define MAX_DECIMALS 15

static struct number_text with_decimals(long double number, int decimals)
{
	struct number_text shown;
	char *end;

	/* Zero times a negative multiplier would print as -0. */
	snprintf(shown.text, sizeof(shown.text), "%.*Lf", decimals, number ? number : 0);
	if (!decimals)
		return shown;
	end = strchr(shown.text, '\0');
	while (end[-1] == '0')
		end--;
	end[end[-1] == '.' ? -1 : 0] = '\0';
	return shown;
}

struct number_text format_rounded(double number)
{
	double decimals = number ? 3 - floor(log10(fabs(number))) : 0;

	return with_decimals(number, fmin(fmax(decimals, 0), MAX_DECIMALS));
}

struct number_text format_scaled(int64_t value, struct ktally_fraction multiplier)
{
	struct number_text shown;

	if (multiplier.numerator == 1 && multiplier.denominator == 1) {
		snprintf(shown.text, sizeof(shown.text), "%lld", (long long)value);
		return shown;
	}
	/* Eighths and the like need more decimals than their denominator has digits. */
	return with_decimals((long double)value * multiplier.numerator / multiplier.denominator,
			     fmax(ceil(log10(multiplier.denominator)), 3));
}

static struct number_text with_unit(double number, const char *unit)
{
	struct number_text shown;

	snprintf(shown.text, sizeof(shown.text), "%.48s %s", format_rounded(number).text, unit);
	return shown;
}

struct number_text format_duration(uint64_t ns)
{
	struct number_text shown;

	ktally_duration_text(shown.text, ns);
	return shown;
}

struct number_text format_size(uint64_t bytes)
{
	if (bytes < 1 << 10)
		return with_unit(bytes, "B");
	if (bytes < 1 << 20)
		return with_unit(bytes / 0x1p10, "KiB");
	if (bytes < 1 << 30)
		return with_unit(bytes / 0x1p20, "MiB");
	return with_unit(bytes / 0x1p30, "GiB");
}
