/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands share about a counter's definition. */
#ifndef CLI_DIRECTORY_DEFINITION_H
#define CLI_DIRECTORY_DEFINITION_H

#include <jansson.h>

#include <ktally/directory.h>

extern const char *const kind_names[2];
extern const char *const interpolation_names[2];

/* The key without ".coreN", for the caller to free. */
char *definition_key(const struct ktally_entry *entry);

/* Replaces each text of @to, the key aside, with a copy of @from's in valid UTF-8. */
void definition_copy_text(struct ktally_counter_info *to, const struct ktally_counter_info *from);

/* Frees every text, the key too. */
void definition_free_text(struct ktally_counter_info *info);

json_t *definition_to_json(const struct ktally_entry *entry);

/* As definition_about(), after the name if its key cannot show that; for the caller to free. */
char *definition_caption(const struct ktally_counter_info *info);

static inline const char *definition_about(const struct ktally_counter_info *info)
{
	return *info->description ? info->description : info->name;
}

#endif /* CLI_DIRECTORY_DEFINITION_H */
