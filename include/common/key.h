/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How names become keys. The module and the library both compile this. */
#ifndef KTALLY_COMMON_KEY_H
#define KTALLY_COMMON_KEY_H

#include "text.h"

/* Leaves room for ".core1023". */
#define KTALLY_MAX_BASE_KEY (KTALLY_KEY_SIZE - 10)

static inline bool ktally_key_letter(char c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool ktally_key_letter_or_digit(char c)
{
	return ktally_key_letter(c) || (c >= '0' && c <= '9');
}

/*
 * Append a part to @key, which has room for all of @text: its ASCII letters and
 * digits, in lower case, with one '_' for each run of anything else.
 */
static inline int ktally_key_append(char *key, const char *field, const char *text, char *why)
{
	char *out = key + strlen(key);
	const char *start = out;
	char separator = *key ? '.' : '\0';

	for (const char *in = text; *in; in++) {
		char c = (char)(*in >= 'A' && *in <= 'Z' ? *in - 'A' + 'a' : *in);

		if (ktally_key_letter_or_digit(c)) {
			if (separator)
				*out++ = separator;
			*out++ = c;
			separator = '\0';
		} else if (out != start) {
			separator = '_';
		}
	}
	*out = '\0';
	if (out == start)
		return ktally_refuse(why, EINVAL,
				     "the %s \"%.255s\" has no ASCII letter or digit; pass a key",
				     field, text);
	return 0;
}

/* A key has to parse as a perf event and never as a perf term; no term has a dot. */
static inline const char *ktally_key_fault(const char *key)
{
	const char *last = strrchr(key, '.');

	if (strlen(key) > KTALLY_MAX_BASE_KEY)
		return "is longer than 190 bytes";
	for (const char *c = key; *c; c++)
		if (!ktally_key_letter_or_digit(*c) && *c != '_' && *c != '.')
			return "may hold only a-z, 0-9, '_' and '.'";
	if (!ktally_key_letter(*key))
		return "must start with a letter";
	if (!last || !last[1] || strstr(key, ".."))
		return "must be two or more parts joined by dots";
	if (!strcmp(last, ".unit") || !strcmp(last, ".scale") || !strcmp(last, ".snapshot"))
		return "ends in a word that perf reserves";
	return NULL;
}

/* Write one instance's key into @out, of KTALLY_KEY_SIZE bytes. */
static inline void ktally_key_of_core(char *out, const char *key, __u32 core, __u32 cores)
{
	snprintf(out, KTALLY_KEY_SIZE, cores > 1 ? "%.190s.core%u" : "%.190s", key, core);
}

#endif
