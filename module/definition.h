/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_DEFINITION_H
#define KTALLY_DEFINITION_H

#include <linux/kref.h>
#include <linux/list.h>

#include "core.h"

/* One id and one key: a definition, or one core of it. */
struct ktally_instance {
	struct list_head shares;	/* ticks walk it under RCU */
	u32 lines;			/* cache lines in them; ticks read it without the lock */
	u32 nr_shares;			/* perf reads it without the lock */
	u32 id;
	atomic64_t fresh_until;		/* a polled or pushed value is stale after this */
	atomic64_t unread_ns;		/* a gap in which its register may have wrapped, or 0 */
	bool was_read;			/* by some backend; under that backend's lock */
	struct list_head accounts;
	struct list_head views;
	struct list_head bindings;
	struct ktally_alias *alias;
	struct dentry *debugfs;
	struct ktally_definition *definition;
	struct hlist_node by_key;
	char *key;
};

/* The directory holds a reference while it lists it, and so does each share, view and binding. */
struct ktally_definition {
	struct kref ref;
	struct ktally_counter_info info;
	char *text;			/* holds the strings of @info */
	struct ktally_group *groups[KTALLY_NR_GROUP_TYPES];
	struct list_head staged;	/* until the directory commits or aborts */
	struct ktally_definition *joins;	/* while staged: the equal one that it may amend */
	kuid_t owner;
	bool defined_by_others;		/* too, so that its owner may not prune it */
	u32 flags;			/* KTALLY_COUNTER_* */
	struct ktally_instance instances[];
};

static inline bool ktally_instance_is_gauge(const struct ktally_instance *instance)
{
	return instance->definition->info.kind == KTALLY_GAUGE;
}

static inline bool ktally_instance_is_reported(const struct ktally_instance *instance)
{
	return instance->definition->flags & KTALLY_COUNTER_REPORTED;
}

static inline bool ktally_instance_is_polled(const struct ktally_instance *instance)
{
	return instance->definition->flags & KTALLY_COUNTER_POLLED;
}

static inline bool ktally_instance_is_stale(const struct ktally_instance *instance, u64 now)
{
	/* Pairs with the release in follow_polled(): a value that is read after this is no older. */
	return ktally_instance_is_reported(instance) &&
	       now > atomic64_read_acquire(&instance->fresh_until);
}

/* The flags of its value at @now. Read the value after them, or an old one could look fresh. */
static inline u32 ktally_instance_flags(const struct ktally_instance *instance, u64 now)
{
	return ktally_instance_is_stale(instance, now) ? KTALLY_VALUE_STALE : 0;
}

/* Its value is not kept for each CPU. */
static inline bool ktally_instance_has_one_cell(const struct ktally_instance *instance)
{
	return ktally_instance_is_gauge(instance) || ktally_instance_is_reported(instance);
}

static inline bool ktally_flags_are_private(u32 flags)
{
	return (flags & KTALLY_COUNTER_DRIVER) && !(flags & KTALLY_COUNTER_PUBLIC);
}

static inline bool ktally_definition_is_private(const struct ktally_definition *definition)
{
	return ktally_flags_are_private(definition->flags);
}

static inline bool ktally_info_is_scaled(const struct ktally_counter_info *info)
{
	return (s64)info->multiplier.numerator != info->multiplier.denominator;
}

const char *ktally_definition_source(const struct ktally_definition *definition);

struct ktally_definition *ktally_definition_create(const struct ktally_counter_info *raw,
						   enum ktally_source source, kuid_t owner,
						   char *why);
struct ktally_definition *ktally_definition_create_builtin(enum ktally_builtin_id id, char *why);
int ktally_definition_may_join(const struct ktally_definition *have,
			       const struct ktally_definition *want, char *why);
int ktally_definition_merge(struct ktally_definition *have, const struct ktally_definition *want,
			    char *why);
void ktally_definition_put(struct ktally_definition *definition);

size_t ktally_instance_record_size(const struct ktally_instance *instance);
size_t ktally_instance_encode(const struct ktally_instance *instance, u64 time,
			      const struct ktally_value *value,
			      struct ktally_record_counter *record);

#endif
