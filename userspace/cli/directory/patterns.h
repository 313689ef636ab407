/* SPDX-License-Identifier: GPL-2.0 */
/* A list of KEY and PREFIX* patterns that remembers which of them have matched. */
#ifndef CLI_DIRECTORY_PATTERNS_H
#define CLI_DIRECTORY_PATTERNS_H

#include <stdbool.h>
#include <stddef.h>

#include <ktally/capture.h>
#include <ktally/directory.h>

/* Starts as all zeros. */
struct patterns {
	const char **texts;
	size_t count;
	size_t nr_prefixes;
	void *tree;
};

/* @typed may be a list with commas. A malformed pattern ends the program. */
void patterns_add(struct patterns *patterns, const char *typed);

/* A selection of these, or of every counter if there are none. It borrows their texts. */
struct ktally_selection patterns_selection(const struct patterns *patterns);

/* Matches as the module does. */
bool patterns_match(struct patterns *patterns, const struct ktally_entry *entry);

/* As ktally_list(), but it may skip counters that do not match. Whole keys are just looked up. */
int patterns_list(const struct patterns *patterns, int device,
		  int (*visit)(const struct ktally_entry *entry, void *context), void *context);

/* Ends the program, with suggestions, if an exact key is not in the directory. */
void patterns_require_keys(struct patterns *patterns, int device);

/* Explains the patterns that have not matched, and returns how many are exact keys. */
size_t patterns_explain_unmatched(const struct patterns *patterns, int device);

#endif /* CLI_DIRECTORY_PATTERNS_H */
