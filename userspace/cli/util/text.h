/* SPDX-License-Identifier: GPL-2.0 */
/* Text from users and files, made safe to show. Results are the caller's to free. */
#ifndef CLI_UTIL_TEXT_H
#define CLI_UTIL_TEXT_H

#include <stddef.h>

/* Replaces each byte that is not UTF-8 with U+FFFD. */
char *text_valid(const char *text);

/* Also turns line breaks into blanks, and spells out other control characters. */
char *text_printable(const char *text);

/* How many terminal columns printable text takes. */
size_t text_width(const char *text);

/* How many of its bytes fit in @columns. */
size_t text_fitting(const char *text, size_t columns);

char *text_trimmed(const char *text);

#endif /* CLI_UTIL_TEXT_H */
