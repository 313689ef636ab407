/* SPDX-License-Identifier: GPL-2.0 */
/* Values as people type them. A bad one ends the program with a message that names @what. */
#ifndef CLI_UTIL_PARSE_H
#define CLI_UTIL_PARSE_H

#include <stddef.h>
#include <stdint.h>

#include <ktally.h>

int64_t parse_integer(const char *what, const char *text, int64_t min, int64_t max);

/* In nanoseconds. */
uint64_t parse_duration(const char *what, const char *text, uint64_t min, uint64_t max);

/* In bytes. */
uint64_t parse_size(const char *what, const char *text, uint64_t min, uint64_t max);

/* A fraction or a decimal, in its lowest terms. */
struct ktally_fraction parse_fraction(const char *what, const char *text);

/* Returns the index of @text in @choices. */
size_t parse_choice(const char *what, const char *text, const char *const *choices, size_t count);

#endif /* CLI_UTIL_PARSE_H */
