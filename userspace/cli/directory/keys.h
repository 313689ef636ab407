/* SPDX-License-Identifier: GPL-2.0 */
/* Keys and patterns as people type them, and the counters that they name. */
#ifndef CLI_DIRECTORY_KEYS_H
#define CLI_DIRECTORY_KEYS_H

#include <stdbool.h>
#include <stddef.h>

#include <ktally/directory.h>

/* Lower case, without stray blanks, and spelled in ASCII; for the caller to free. */
char *key_from_typed(const char *typed);

/* Says that no counter matches, and suggests one that exists. */
void explain_unknown_key(int device, const char *key);

/**
 * find_counter() - look a typed key up, or end the program with a suggestion
 * @device: from ktally_open()
 * @typed: the key
 * @all_cores: set if the key names a per-core counter but no core
 *
 * Return: the counter, or its core 0, for the caller to free.
 */
struct ktally_entry *find_counter(int device, const char *typed, bool *all_cores);

#endif /* CLI_DIRECTORY_KEYS_H */
