/* SPDX-License-Identifier: GPL-2.0 */
/* Text from users and files, made safe to show. Results are the caller's to free. */
#ifndef CLI_UTIL_TEXT_H
#define CLI_UTIL_TEXT_H

#include <analysis/base/text.h>

/* Valid UTF-8, with spaces for line breaks, and with other control characters spelled out. */
char *text_printable(const char *text);

/* How many bytes of printable text fit in @columns. */
size_t text_fitting(const char *text, size_t columns);

char *text_trimmed(const char *text);

/* The first line of a file in /proc or /sys, for the caller to free, or NULL. */
char *read_setting(const char *path);

#endif /* CLI_UTIL_TEXT_H */
