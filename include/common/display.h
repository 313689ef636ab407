/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Text and times made fit to show. The library and the command both compile this. */
#ifndef KTALLY_COMMON_DISPLAY_H
#define KTALLY_COMMON_DISPLAY_H

#include <stdint.h>

#include "text.h"

/* The most that one byte can become is an escape such as \x1b. */
#define KTALLY_TEXT_GROWTH 4

static inline bool ktally_is_control(int c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

/* These would break or reverse the rest of the line. */
static inline bool ktally_changes_layout(int c)
{
	return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/*
 * Copy @text with U+FFFD for each byte that is not UTF-8. If @printable, also
 * turn line breaks into blanks and spell out other controls. Return the NUL's place.
 */
static inline char *ktally_text_clean(char *out, const char *text, bool printable)
{
	while (*text) {
		const char *start = text;
		int c = ktally_utf8_next(&text);

		if (c < 0) {
			out = stpcpy(out, "\xef\xbf\xbd");
			text++;
		} else if (printable && (c == '\n' || c == '\t')) {
			*out++ = ' ';
		} else if (printable && ktally_is_control(c)) {
			out += sprintf(out, "\\x%02x", c);
		} else if (printable && ktally_changes_layout(c)) {
			out += sprintf(out, "\\u%04x", c);
		} else {
			while (start < text)
				*out++ = *start++;
		}
	}
	*out = '\0';
	return out;
}

#define KTALLY_DURATION_SIZE 16

/* Four significant digits and a unit. Return @out. */
static inline char *ktally_duration_text(char *out, uint64_t ns)
{
	static const struct {
		double from, ns;
		const char *name;
	} units[] = {
		{ 3600e9, 3600e9, "h" }, { 600e9, 60e9, "min" }, { 1e9, 1e9, "s" },
		{ 1e6, 1e6, "ms" }, { 1e3, 1e3, "us" }, { 0, 1, "ns" },
	};
	size_t i = 0;

	while (ns < units[i].from)
		i++;
	snprintf(out, KTALLY_DURATION_SIZE, "%.4g %s", ns / units[i].ns, units[i].name);
	return out;
}

#endif
