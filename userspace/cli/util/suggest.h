/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the known word that a mistyped one is closest to. */
#ifndef CLI_UTIL_SUGGEST_H
#define CLI_UTIL_SUGGEST_H

#include <stddef.h>

/* Fill in @typed and leave the rest zero. @best stays NULL if nothing is close. */
struct suggestion {
	const char *typed;
	char *best;
	size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

#endif /* CLI_UTIL_SUGGEST_H */
