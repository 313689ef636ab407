/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for exports, where printf() would take most of the time. */
#ifndef CLI_CAPTURE_DIGITS_H
#define CLI_CAPTURE_DIGITS_H

#include <stdint.h>

#include <ktally.h>

/* The most that any of these writes. Each returns the end of its text, with no NUL. */
#define MAX_NUMBER_SIZE 32

char *put_integer(char *out, int64_t value);

/* A finite number, with at least as many significant digits as @least_digits has. */
char *put_real(char *out, double number, double least_digits);

/* Exact if the denominator is a power of ten and the product fits, or else to 15 digits. */
char *put_scaled(char *out, int64_t value, struct ktally_fraction multiplier);

#endif /* CLI_CAPTURE_DIGITS_H */
