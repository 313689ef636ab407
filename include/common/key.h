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

/* ASCII that is no letter or digit, and the blanks that come with pasted text. */
static inline bool ktally_key_separator(int c)
{
	if (c < 0x80)
		return !ktally_key_letter_or_digit((char)c) && (c < 'A' || c > 'Z');
	return c == 0xa0 || c == 0x200b || c == 0x3000 || c == 0xfeff;
}

/* Step over one character. A byte that is not valid UTF-8 stands for itself. */
static inline int ktally_key_next(const char **text)
{
	int c = ktally_utf8_next(text);

	return c < 0 ? (unsigned char)*(*text)++ : c;
}

static inline bool ktally_key_has_words(const char *text)
{
	while (*text)
		if (!ktally_key_separator(ktally_key_next(&text)))
			return true;
	return false;
}

#define KTALLY_SPELLING_SIZE sizeof("ud83dude00")

/* An ASCII letter or digit in lower case, and anything else as in JSON, less the backslash. */
static inline void ktally_key_spell(char *out, int c)
{
	out[0] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
	out[1] = '\0';
	if (c > 0xffff)
		snprintf(out, KTALLY_SPELLING_SIZE, "u%04xu%04x",
			 0xd800 | ((c - 0x10000) >> 10 & 0x3ff), 0xdc00 | (c & 0x3ff));
	else if (c >= 0x80 || ktally_key_separator(c))
		snprintf(out, KTALLY_SPELLING_SIZE, "u%04x", c & 0xffff);
}

/* Append as much of @text as fits to a @key of KTALLY_KEY_SIZE bytes. */
static inline void ktally_key_put(char *key, const char *text)
{
	size_t len = strlen(key);

	while (*text && len < KTALLY_KEY_SIZE - 1)
		key[len++] = *text++;
	key[len] = '\0';
}

/* Append the words of @text, with '_' between them. Text that has none is spelled out whole. */
static inline void ktally_key_put_words(char *key, const char *text)
{
	bool has_words = ktally_key_has_words(text), started = false, apart = false;
	char spelling[KTALLY_SPELLING_SIZE];

	while (*text) {
		int c = ktally_key_next(&text);

		if (has_words && ktally_key_separator(c)) {
			apart = started;
			continue;
		}
		if (apart)
			ktally_key_put(key, "_");
		ktally_key_spell(spelling, c);
		ktally_key_put(key, spelling);
		started = true;
		apart = false;
	}
}

/* Three parts of this length always make a key that is short enough. */
#define KTALLY_SHORT_PART 60

/* Cut a @part of a key if it is long, and end it in the 64-bit FNV-1a hash of its @text. */
static inline void ktally_key_shorten(char *part, const char *text)
{
	const size_t suffix = sizeof("__0123456789abcdef") - 1;
	unsigned long long hash = 0xcbf29ce484222325ULL;

	if (strlen(part) <= KTALLY_SHORT_PART)
		return;
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3ULL;
	snprintf(part + KTALLY_SHORT_PART - suffix, suffix + 1, "__%016llx", hash);
}

static inline bool ktally_key_is_reserved(const char *key)
{
	const char *last = strrchr(key, '.');

	return last &&
	       (!strcmp(last, ".unit") || !strcmp(last, ".scale") || !strcmp(last, ".snapshot"));
}

static inline void ktally_key_put_parts(char *key, const char *const parts[3], bool shorten)
{
	*key = '\0';
	for (int i = 0; i < 3; i++) {
		char *part;

		if (!*parts[i])
			continue;
		if (i)
			ktally_key_put(key, ".");
		part = key + strlen(key);
		ktally_key_put_words(key, parts[i]);
		if (!i && !ktally_key_letter(*key)) {
			*key = '\0';
			ktally_key_put(key, "x__");
			ktally_key_put_words(key, parts[i]);
		}
		if (shorten)
			ktally_key_shorten(part, parts[i]);
	}
	if (ktally_key_is_reserved(key))
		ktally_key_put(key, "_");
}

/*
 * Write the key for these trimmed names into @key, of KTALLY_KEY_SIZE bytes. Only @device may
 * be empty. Words never give "__" or a last '_', so a key that needs either takes no other's.
 */
static inline void ktally_key_derive(char *key, const char *category, const char *device,
				     const char *name)
{
	const char *const parts[] = { category, device, name };

	ktally_key_put_parts(key, parts, false);
	if (strlen(key) > KTALLY_MAX_BASE_KEY)
		ktally_key_put_parts(key, parts, true);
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
	if (ktally_key_is_reserved(key))
		return "ends in a word that perf reserves";
	return NULL;
}

/* Write one instance's key into @out, of KTALLY_KEY_SIZE bytes. */
static inline void ktally_key_of_core(char *out, const char *key, __u32 core, __u32 cores)
{
	snprintf(out, KTALLY_KEY_SIZE, cores > 1 ? "%.190s.core%u" : "%.190s", key, core);
}

#endif
