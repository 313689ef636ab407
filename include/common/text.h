/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What names may hold. The module and the library both compile this. */
#ifndef KTALLY_COMMON_TEXT_H
#define KTALLY_COMMON_TEXT_H

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif
#include "refuse.h"

#define KTALLY_BLANKS " \t\r\n"

/* Step over the blanks that start *@text, which may be NULL. Return its length less the last. */
static inline size_t ktally_text_core(const char **text)
{
	size_t len;

	*text = *text ? *text + strspn(*text, KTALLY_BLANKS) : "";
	len = strlen(*text);
	while (len && strchr(KTALLY_BLANKS, (*text)[len - 1]))
		len--;
	return len;
}

/* Copy @text without the blanks around it. Return the next free byte. */
static inline char *ktally_text_trim(char *out, const char *text)
{
	size_t len = ktally_text_core(&text);

	memcpy(out, text, len);
	out[len] = '\0';
	return out + len + 1;
}

/* Step over one character and return it, or -1. The kernel's decoder needs CONFIG_NLS. */
static inline int ktally_utf8_next(const char **text)
{
	static const int smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)*text;
	int c = *byte++;
	int more;

	if (c >= 0xf8 || (c & 0xc0) == 0x80)
		return -1;
	more = (c >= 0xc0) + (c >= 0xe0) + (c >= 0xf0);
	if (more)
		c &= 0x3f >> more;
	for (int i = 0; i < more; i++) {
		if ((*byte & 0xc0) != 0x80)
			return -1;
		c = c << 6 | (*byte++ & 0x3f);
	}
	if (c < smallest[more] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return -1;
	*text = (const char *)byte;
	return c;
}

static inline bool ktally_is_control(int c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

static inline int ktally_text_check(const char *field, const char *text, size_t size,
				    bool multiline, char *why)
{
	if (strlen(text) >= size)
		return ktally_refuse(why, ENAMETOOLONG, "the %s is longer than %zu bytes",
				     field, size - 1);
	while (*text) {
		int c;

		if (*text >= ' ' && *text <= '~') {
			text++;
			continue;
		}
		c = ktally_utf8_next(&text);
		if (c < 0)
			return ktally_refuse(why, EINVAL, "the %s is not valid UTF-8", field);
		if (multiline && (c == '\n' || c == '\r' || c == '\t'))
			continue;
		if (ktally_is_control(c))
			return ktally_refuse(why, EINVAL,
					     "the %s holds the control character U+%04X", field, c);
	}
	return 0;
}

#endif
