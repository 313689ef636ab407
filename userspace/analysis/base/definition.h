/* SPDX-License-Identifier: MIT */
/* Copies of a counter's definition that own their text. */
#ifndef KTALLY_ANALYSIS_BASE_DEFINITION_H
#define KTALLY_ANALYSIS_BASE_DEFINITION_H

#include <common/definition.h>
#include <ktally/directory.h>

#include <analysis/base/text.h>

/* Replaces each text of @to but the key with a valid copy of @from's. False means no memory. */
static inline bool ktally_info_copy_text(struct ktally_counter_info *to,
					 const struct ktally_counter_info *from)
{
	for (size_t i = 1; i < KTALLY_NR_TEXT_FIELDS; i++) {
		char *copy = ktally_text_copy(ktally_text_get(from, i), false);

		if (!copy)
			return false;
		free((char *)ktally_text_get(to, i));
		ktally_text_set(to, i, copy);
	}
	return true;
}

static inline void ktally_info_free_text(struct ktally_counter_info *info)
{
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++)
		free((char *)ktally_text_get(info, i));
}

/* The key without ".coreN", for the caller to free; or NULL. */
static inline char *ktally_sum_key(const struct ktally_entry *entry)
{
	const char *key = entry->info.key, *last = strrchr(key, '.');
	bool of_core = entry->info.cores > 1 && last && !strncmp(last, ".core", strlen(".core"));

	return strndup(key, of_core ? (size_t)(last - key) : strlen(key));
}

static inline double ktally_scaled(double value, struct ktally_fraction multiplier)
{
	return value * multiplier.numerator / multiplier.denominator;
}

#endif
