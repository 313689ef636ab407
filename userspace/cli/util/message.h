/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error. Whatever they quote is made safe for a terminal. */
#ifndef CLI_UTIL_MESSAGE_H
#define CLI_UTIL_MESSAGE_H

#include <stdnoreturn.h>

#define EXIT_USAGE 2

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Takes one line with no newline, as complain() and print_line() do. */
typedef void (*say_fn)(const char *format, ...) PRINTF_LIKE;

PRINTF_LIKE void complain(const char *format, ...);
PRINTF_LIKE noreturn void die(const char *format, ...);
PRINTF_LIKE noreturn void die_usage(const char *format, ...);

/* Exits with libktally's reason if @result is negative, and otherwise returns it. */
int must(int result);

/* The same care, for standard output. */
PRINTF_LIKE void print_line(const char *format, ...);

static inline const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}

#endif /* CLI_UTIL_MESSAGE_H */
