/* SPDX-License-Identifier: GPL-2.0 */
/* How the commands show a counter's definition. */
#ifndef CLI_DIRECTORY_DEFINITION_H
#define CLI_DIRECTORY_DEFINITION_H

#include <analysis/print/json.h>

#include "util/allocate.h"

extern const char *const kind_names[2];
extern const char *const interpolation_names[2];

/* The key without ".coreN", for the caller to free. */
static inline char *definition_key(const struct ktally_entry *entry)
{
	return allocated(ktally_sum_key(entry));
}

/* Writes the members that describe the counter. */
void put_definition(struct json *json, const struct ktally_entry *entry);

/* As definition_about(), after the name if its key cannot show that; for the caller to free. */
char *definition_caption(const struct ktally_counter_info *info);

static inline const char *definition_about(const struct ktally_counter_info *info)
{
	return *info->description ? info->description : info->name;
}

#endif /* CLI_DIRECTORY_DEFINITION_H */
