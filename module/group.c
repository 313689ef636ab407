// SPDX-License-Identifier: GPL-2.0
/* Categories, devices and counter sets. */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/xarray.h>

#include <common/text.h>

#include "directory.h"
#include "group.h"
#include "quota.h"

/* Lives while a definition names it or, once declared, until it is pruned. */
struct ktally_group {
	struct hlist_node by_name;
	enum ktally_group_type type;
	kuid_t owner;
	u32 id;
	u32 size;
	u32 nr_definitions;
	bool declared;
	bool sized;		/* someone stated the size; else a device's follows its counters */
	bool sized_by_driver;
	char name[];
};

static const char *const type_names[KTALLY_NR_GROUP_TYPES] = { "category", "device", "set" };

static DEFINE_HASHTABLE(groups_by_name, 10);
static DEFINE_XARRAY(groups_by_id);
static u32 nr_groups[KTALLY_NR_GROUP_TYPES];
static u32 next_id = 1;

static struct ktally_group *find_or_create(enum ktally_group_type type, const char *name,
					   kuid_t uid, char *why)
{
	u32 hash = ktally_directory_hash(name);
	size_t size = strlen(name) + 1;
	struct ktally_group *group;
	int err;

	lockdep_assert_held(&ktally_lock);
	hash_for_each_possible(groups_by_name, group, by_name, hash)
		if (group->type == type && !strcmp(group->name, name))
			return group;

	if (next_id == KTALLY_MAX_ID)
		return ERR_PTR(ktally_refuse(why, ENOSPC, "ids have run out; reload the module"));
	err = ktally_quota_charge(uid, KTALLY_QUOTA_GROUPS, 1, why);
	if (err)
		return ERR_PTR(err);
	group = kzalloc(struct_size(group, name, size), GFP_KERNEL_ACCOUNT);
	if (!group || xa_insert(&groups_by_id, next_id, group, GFP_KERNEL)) {
		kfree(group);
		ktally_quota_uncharge(uid, KTALLY_QUOTA_GROUPS, 1);
		return ERR_PTR(-ENOMEM);
	}
	group->type = type;
	group->owner = uid;
	group->id = next_id++;
	memcpy(group->name, name, size);
	hash_add(groups_by_name, &group->by_name, hash);
	nr_groups[type]++;
	return group;
}

static void destroy_if_unused(struct ktally_group *group)
{
	if (group->nr_definitions || group->declared)
		return;
	hash_del(&group->by_name);
	xa_erase(&groups_by_id, group->id);
	nr_groups[group->type]--;
	ktally_quota_uncharge(group->owner, KTALLY_QUOTA_GROUPS, 1);
	kfree(group);
}

/* What a process said of a device's size does not bind the device's driver. */
static bool size_binds(const struct ktally_group *group, kuid_t uid)
{
	return ktally_is_driver(uid) ? group->sized_by_driver : group->sized;
}

/* Add a definition with @cores instances to the group, creating it if need be. */
struct ktally_group *ktally_group_get(enum ktally_group_type type, const char *name, u32 cores,
				      kuid_t uid, char *why)
{
	struct ktally_group *group = find_or_create(type, name, uid, why);

	if (IS_ERR(group))
		return group;
	if (type == KTALLY_GROUP_DEVICE && cores > group->size) {
		if (size_binds(group, uid))
			return ERR_PTR(ktally_refuse(why, ERANGE,
						     "the device \"%s\" has %u cores, not %u",
						     name, group->size, cores));
		group->size = cores;
	}
	group->nr_definitions++;
	return group;
}

void ktally_group_put(struct ktally_group *group)
{
	lockdep_assert_held(&ktally_lock);
	if (!group)
		return;
	group->nr_definitions--;
	destroy_if_unused(group);
}

static int check_declaration(u32 type, const char *name, u32 size, char *why)
{
	if (type >= KTALLY_NR_GROUP_TYPES)
		return ktally_refuse(why, EINVAL, "%u is no type of group", type);
	if (!*name)
		return ktally_refuse(why, EINVAL, "the %s has no name", type_names[type]);
	if (type == KTALLY_GROUP_CATEGORY && size)
		return ktally_refuse(why, EINVAL, "a category has no size");
	if (type == KTALLY_GROUP_DEVICE && size > KTALLY_MAX_CORES)
		return ktally_refuse(why, ERANGE, "%u cores are more than the limit of %u", size,
				     KTALLY_MAX_CORES);
	return ktally_text_check(type_names[type], name, KTALLY_NAME_SIZE, false, why);
}

static int declare(u32 type, const char *name, u32 size, kuid_t uid, char *why)
{
	struct ktally_group *group = find_or_create(type, name, uid, why);

	if (IS_ERR(group))
		return PTR_ERR(group);
	if (size) {
		if (size_binds(group, uid) ? size != group->size :
					     size < group->size && !ktally_is_driver(uid))
			return ktally_refuse(why, EEXIST, "the %s \"%s\" already has the size %u",
					     type_names[type], name, group->size);
		group->size = size;
		group->sized = true;
		group->sized_by_driver |= ktally_is_driver(uid);
	}
	group->declared = true;
	ktally_directory_changed();
	return 0;
}

int ktally_group_declare(u32 type, const char *name, u32 size, kuid_t uid, char *why)
{
	char *clean = kstrdup(name ?: "", GFP_KERNEL);
	int err;

	if (!clean)
		return -ENOMEM;
	ktally_text_trim(clean, name);
	err = check_declaration(type, clean, size, why) ?: declare(type, clean, size, uid, why);
	kfree(clean);
	return err;
}

/* Remove the groups that hold no definition. */
void ktally_groups_prune(void)
{
	struct ktally_group *group;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each(&groups_by_id, id, group) {
		if (!group->nr_definitions) {
			group->declared = false;
			destroy_if_unused(group);
			ktally_directory_changed();
		}
	}
}

u32 ktally_groups_count(enum ktally_group_type type)
{
	lockdep_assert_held(&ktally_lock);
	return nr_groups[type];
}

/* Encode the first group from id *@next on, and step past it. Return 0 if there is none. */
size_t ktally_groups_encode(unsigned long *next, struct ktally_record_group *record)
{
	struct ktally_group *group = xa_find(&groups_by_id, next, ULONG_MAX, XA_PRESENT);
	size_t text_size;

	lockdep_assert_held(&ktally_lock);
	if (!group)
		return 0;
	++*next;
	text_size = ALIGN(strlen(group->name) + 1, KTALLY_RECORD_ALIGN);
	*record = (struct ktally_record_group){
		.head.size = sizeof(*record) + text_size,
		.head.type = KTALLY_RECORD_GROUP,
		.head.time = ktime_get_ns(),
		.id = group->id,
		.type = group->type,
		.size = group->size,
		.counters = group->nr_definitions,
	};
	strscpy_pad(record->name, group->name, text_size);
	return record->head.size;
}
