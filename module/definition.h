/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_DEFINITION_H
#define KTALLY_DEFINITION_H

#include <linux/kref.h>
#include <linux/list.h>

#include "core.h"

/* One id and one key: a definition, or one core of it. */
struct ktally_instance {
	struct list_head shares;	/* ticks walk it under RCU */
	u32 nr_shares;			/* ticks read it without the lock */
	u32 id;
	struct list_head accounts;
	struct ktally_definition *definition;
	struct hlist_node by_key;
	char *key;
};

/* The directory holds a reference while it lists it, and so does each share and column. */
struct ktally_definition {
	struct kref ref;
	struct ktally_counter_info info;
	char *text;			/* holds the strings of @info */
	struct ktally_group *groups[KTALLY_NR_GROUP_TYPES];
	kuid_t owner;
	u32 flags;			/* KTALLY_COUNTER_* */
	struct ktally_instance instances[];
};

static inline bool ktally_instance_is_gauge(const struct ktally_instance *instance)
{
	return instance->definition->info.kind == KTALLY_GAUGE;
}

struct ktally_definition *ktally_definition_create(const struct ktally_counter_info *raw,
						   kuid_t owner, char *why);
struct ktally_definition *ktally_definition_create_builtin(enum ktally_builtin_id id, char *why);
int ktally_definition_merge(struct ktally_definition *have, const struct ktally_definition *want,
			    char *why);
void ktally_definition_put(struct ktally_definition *definition);

size_t ktally_instance_record_size(const struct ktally_instance *instance);
size_t ktally_instance_encode(const struct ktally_instance *instance, u64 time, s64 value,
			      struct ktally_record_counter *record);

#endif
