/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Makes any bytes safe to show, and measures text for a terminal. */
#ifndef KTALLY_ANALYSIS_BASE_TEXT_H
#define KTALLY_ANALYSIS_BASE_TEXT_H

#include <stdlib.h>
#include <wchar.h>

#include <common/text.h>

/* The most that one byte can become is an escape such as \x1b. */
#define KTALLY_TEXT_GROWTH 4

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
		int c;

		if (*text >= ' ' && *text <= '~') {
			*out++ = *text++;
			continue;
		}
		c = ktally_utf8_next(&text);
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

/* The same in memory for the caller to free, or NULL. */
static inline char *ktally_text_copy(const char *text, bool printable)
{
	char *wide = malloc(KTALLY_TEXT_GROWTH * strlen(text) + 1);

	if (!wide)
		return NULL;
	return realloc(wide, ktally_text_clean(wide, text, printable) + 1 - wide) ?: wide;
}

/* Move past one character, and return the terminal columns that it takes. */
static inline size_t ktally_take_columns(const char **text)
{
	int c = ktally_utf8_next(text);
	int columns = c < 0x80 ? 1 : wcwidth(c);

	*text += c < 0;
	return columns < 0 ? 1 : columns;
}

/* How many terminal columns printable text takes. */
static inline size_t ktally_text_width(const char *text)
{
	size_t width = 0;

	for (; *text && !(*text & 0x80); text++)
		width++;
	while (*text)
		width += ktally_take_columns(&text);
	return width;
}

#endif
