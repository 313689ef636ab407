/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Shortens a name that is too long for its record. The module and userspace compile this. */
#ifndef KTALLY_COMMON_SHORTEN_H
#define KTALLY_COMMON_SHORTEN_H

#include "text.h"

static inline bool ktally_utf8_continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/*
 * Copy @text into @out, which has @size bytes. A text that does not fit needs at least 32. It
 * keeps its start and its end, and gains a hash of the whole, so that different names stay
 * different. Return the length of the copy.
 */
static inline size_t ktally_text_shorten(char *out, size_t size, const char *text)
{
	size_t len = strlen(text), kept = size - sizeof("... #0123456789ab");
	size_t head = kept - kept / 3, tail = len - kept / 3;
	unsigned long long hash = 0xcbf29ce484222325ULL;

	if (len < size) {
		memcpy(out, text, len + 1);
		return len;
	}
	/* FNV-1a */
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3ULL;
	while (head && ktally_utf8_continues(text[head]))
		head--;
	while (ktally_utf8_continues(text[tail]))
		tail++;
	return snprintf(out, size, "%.*s...%s #%012llx", (int)head, text, text + tail,
			(hash ^ hash >> 48) & 0xffffffffffffULL);
}

#endif
