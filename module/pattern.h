/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PATTERN_H
#define KTALLY_PATTERN_H

#include "definition.h"

/* A set of keys and key prefixes. */
struct ktally_patterns;

struct ktally_patterns *ktally_patterns_from_user(const char __user *text, u32 size, char *why);
size_t ktally_patterns_size(const struct ktally_patterns *patterns);
void ktally_patterns_free(struct ktally_patterns *patterns);
bool ktally_patterns_match(const struct ktally_patterns *patterns,
			   const struct ktally_instance *instance);
bool ktally_patterns_match_all(const struct ktally_patterns *patterns);

#endif
