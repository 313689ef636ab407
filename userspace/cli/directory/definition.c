// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "directory/definition.h"
#include "util/allocate.h"
#include "util/json.h"
#include "util/number_text.h"
#include "util/text.h"

const char *const kind_names[] = {
	[KTALLY_COUNTER] = "counter",
	[KTALLY_GAUGE] = "gauge",
};

const char *const interpolation_names[] = {
	[KTALLY_LINEAR] = "linear",
	[KTALLY_STEP] = "step",
};

char *definition_key(const struct ktally_entry *entry)
{
	char *key = allocated(strdup(entry->info.key));
	char *last_part = strrchr(key, '.');

	if (entry->info.cores > 1 && last_part && !strncmp(last_part, ".core", strlen(".core")))
		*last_part = '\0';
	return key;
}

char *definition_caption(const struct ktally_counter_info *info)
{
	for (const char *c = info->name; *c && *info->description; c++)
		if (*c & 0x80)
			return format_text("%s: %s", info->name, info->description);
	return allocated(strdup(definition_about(info)));
}

static void replace(const char **field, const char *text)
{
	free((char *)*field);
	*field = text_valid(text);
}

void definition_copy_text(struct ktally_counter_info *to, const struct ktally_counter_info *from)
{
	replace(&to->category, from->category);
	replace(&to->name, from->name);
	replace(&to->description, from->description);
	replace(&to->units, from->units);
	replace(&to->device, from->device);
	replace(&to->set, from->set);
}

void definition_free_text(struct ktally_counter_info *info)
{
	free((char *)info->key);
	free((char *)info->category);
	free((char *)info->name);
	free((char *)info->description);
	free((char *)info->units);
	free((char *)info->device);
	free((char *)info->set);
}

json_t *definition_to_json(const struct ktally_entry *entry)
{
	const struct ktally_counter_info *info = &entry->info;
	json_t *object = allocated(json_object());

	set_text(object, "key", info->key);
	set_text(object, "name", info->name);
	set_text(object, "category", info->category);
	set_text(object, "device", info->device);
	set_text(object, "set", info->set);
	set_text(object, "description", info->description);
	set_text(object, "units", info->units);
	set_text(object, "kind", kind_names[info->kind]);
	set_text(object, "interpolation", interpolation_names[info->interpolation]);
	set_real(object, "multiplier", scaled(1, info->multiplier));
	set_integer(object, "numerator", info->multiplier.numerator);
	set_integer(object, "denominator", info->multiplier.denominator);
	set_integer(object, "cores", info->cores);
	set_member(object, "core", info->cores > 1 && entry->core < info->cores ?
				   json_integer(entry->core) : json_null());
	set_member(object, "driver", json_boolean(entry->flags & KTALLY_COUNTER_DRIVER));
	set_member(object, "public", json_boolean(entry->flags & KTALLY_COUNTER_PUBLIC));
	return object;
}
