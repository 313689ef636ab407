// SPDX-License-Identifier: GPL-2.0
/* Categories, devices and counter sets. */
#include <linux/hashtable.h>

#include <common/text.h>

#include "counter.h"

/* Lives while a definition names it or, once declared, until it is pruned. */
struct ktally_group {
	struct hlist_node by_name;
	enum ktally_group_type type;
	kuid_t owner;
	u32 id;
	u32 size;
	u32 staged_cores;	/* the most that a staged definition has */
	u32 nr_definitions;
	u32 nr_of_drivers;	/* among those, and among the drivers' ... */
	u32 nr_private;		/* ... the private ones */
	u32 nr_prepared;
	bool declared;
	bool declared_openly;	/* by a process */
	bool declared_by_others;	/* than its owner */
	bool shown;		/* to readers without CAP_PERFMON */
	bool sized;		/* someone stated the size; else a device's follows its counters */
	char name[];
};

static const char *const type_names[KTALLY_NR_GROUP_TYPES] = { "category", "device", "set" };

static DEFINE_HASHTABLE(groups_by_name, 10);
static DEFINE_XARRAY_ALLOC1(groups_by_id);
static atomic_t nr_groups[KTALLY_NR_GROUP_TYPES], nr_shown[KTALLY_NR_GROUP_TYPES];

static struct ktally_group *find_or_create(enum ktally_group_type type, const char *name,
					   kuid_t uid, char *why)
{
	u32 hash = ktally_directory_hash(name);
	size_t size = strlen(name) + 1;
	struct ktally_group *group;
	static u32 next_id;
	int err;

	lockdep_assert_held(&ktally_lock);
	hash_for_each_possible(groups_by_name, group, by_name, hash)
		if (group->type == type && !strcmp(group->name, name))
			return group;

	err = ktally_quota_charge(uid, KTALLY_QUOTA_GROUPS, 1, why);
	if (err)
		return ERR_PTR(err);
	group = ktally_alloc(struct_size(group, name, size));
	if (!group || xa_alloc_cyclic(&groups_by_id, &group->id, group, xa_limit_31b, &next_id,
				      GFP_KERNEL) < 0) {
		kfree(group);
		ktally_quota_uncharge(uid, KTALLY_QUOTA_GROUPS, 1);
		return ERR_PTR(-ENOMEM);
	}
	group->type = type;
	group->owner = uid;
	memcpy(group->name, name, size);
	hash_add(groups_by_name, &group->by_name, hash);
	atomic_inc(&nr_groups[type]);
	return group;
}

static void update_shown(struct ktally_group *group)
{
	bool shown = group->declared_openly || group->nr_definitions > group->nr_private;

	atomic_add(shown - group->shown, &nr_shown[group->type]);
	group->shown = shown;
}

static void free_if_unused(struct ktally_group *group)
{
	update_shown(group);
	if (group->nr_definitions || group->nr_prepared || group->declared)
		return;
	hash_del(&group->by_name);
	xa_erase(&groups_by_id, group->id);
	atomic_dec(&nr_groups[group->type]);
	ktally_quota_uncharge(group->owner, KTALLY_QUOTA_GROUPS, 1);
	kfree(group);
}

/* A driver knows its device best, whatever was said before. */
static bool size_binds(const struct ktally_group *group, kuid_t uid)
{
	return group->sized && !ktally_is_driver(uid);
}

static bool may_resize(const struct ktally_group *group, kuid_t uid)
{
	return ktally_is_driver(uid) || (!group->sized && !group->nr_of_drivers);
}

static void count_member(struct ktally_group *group, const struct ktally_definition *member,
			 int sign)
{
	group->nr_definitions += sign;
	group->nr_of_drivers += sign * !!(member->flags & KTALLY_COUNTER_DRIVER);
	group->nr_private += sign * ktally_definition_is_private(member);
}

/* Add @member to the group, creating that if need be. */
struct ktally_group *ktally_group_get(enum ktally_group_type type, const char *name,
				      const struct ktally_definition *member, char *why)
{
	struct ktally_group *group = find_or_create(type, name, member->owner, why);
	u32 cores = member->info.cores;

	if (IS_ERR(group))
		return group;
	if (type == KTALLY_GROUP_DEVICE && cores > group->size) {
		if (size_binds(group, member->owner))
			return ERR_PTR(ktally_refuse(why, ERANGE,
						     "the device \"%s\" has %u cores, not %u",
						     name, group->size, cores));
		group->staged_cores = max(group->staged_cores, cores);
	}
	count_member(group, member, 1);
	update_shown(group);
	return group;
}

/* @member is no longer staged. If it is kept, a device grows to its cores. */
void ktally_group_fit(struct ktally_group *group, const struct ktally_definition *member, bool keep)
{
	if (!group)
		return;
	group->staged_cores = 0;
	if (keep && may_resize(group, member->owner))
		group->size = max(group->size, member->info.cores);
}

void ktally_group_put(struct ktally_group *group, const struct ktally_definition *member)
{
	lockdep_assert_held(&ktally_lock);
	if (!group)
		return;
	count_member(group, member, -1);
	free_if_unused(group);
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

/* Do all that can fail in declaring a group. ktally_group_conclude() follows, before unlocking. */
struct ktally_group *ktally_group_prepare(const struct ktally_backend_group *declaration,
					  kuid_t uid, char *why)
{
	char *name = kstrdup(declaration->name ?: "", GFP_KERNEL);
	u32 size = declaration->size;
	struct ktally_group *group;
	int err;

	if (!name)
		return ERR_PTR(-ENOMEM);
	ktally_text_trim(name, declaration->name);
	err = check_declaration(declaration->type, name, size, why);
	group = err ? ERR_PTR(err) : find_or_create(declaration->type, name, uid, why);
	kfree(name);
	if (IS_ERR(group))
		return group;

	/* A size that follows the counters can only grow. */
	if (size && size != group->size &&
	    (!may_resize(group, uid) || (size < group->size && !ktally_is_driver(uid))))
		return ERR_PTR(ktally_refuse(why, EEXIST, "the %s \"%s\" already has the size %u",
					     type_names[group->type], group->name, group->size));
	if (size && size < group->staged_cores)
		return ERR_PTR(ktally_refuse(why, ERANGE, "the device \"%s\" has %u cores, not %u",
					     group->name, size, group->staged_cores));
	group->nr_prepared++;
	return group;
}

void ktally_group_conclude(struct ktally_group *group, u32 size, kuid_t uid, bool keep)
{
	if (keep && size) {
		group->size = size;
		group->sized = true;
	}
	if (keep) {
		group->declared = true;
		group->declared_by_others |= !uid_eq(uid, group->owner);
		group->declared_openly |= !ktally_is_driver(uid);
		ktally_directory_changed();
	}
	group->nr_prepared--;
	free_if_unused(group);
}

/* Takes ktally_lock. */
int ktally_group_declare(const struct ktally_backend_group *declaration, kuid_t uid, char *why)
{
	struct ktally_group *group;
	int err;

	mutex_lock(&ktally_lock);
	group = ktally_group_prepare(declaration, uid, why);
	err = PTR_ERR_OR_ZERO(group);
	if (!err)
		ktally_group_conclude(group, declaration->size, uid, true);
	mutex_unlock(&ktally_lock);
	return err;
}

/* Remove the groups that hold no definition: all, or those that are only @user's. */
void ktally_groups_prune(const struct ktally_scope *user)
{
	struct ktally_group *group;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each(&groups_by_id, id, group) {
		if (user && (!uid_eq(group->owner, user->uid) || group->declared_by_others))
			continue;
		if (!group->nr_definitions) {
			group->declared = false;
			group->declared_openly = false;
			free_if_unused(group);
			ktally_directory_changed();
		}
	}
}

void ktally_groups_exit(void)
{
	xa_destroy(&groups_by_id);
}

/* It needs no lock. */
u32 ktally_groups_count(enum ktally_group_type type, const struct ktally_scope *scope)
{
	return atomic_read(scope->privileged ? &nr_groups[type] : &nr_shown[type]);
}

/* Encode the first group from id *@next on, and step past it. Return 0 if there is none. */
size_t ktally_groups_encode(u64 *next, const struct ktally_scope *scope,
			    struct ktally_record_group *record)
{
	struct ktally_group *group;
	size_t text_size;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each_start(&groups_by_id, id, group, min_t(u64, *next, U32_MAX))
		if (scope->privileged || group->shown)
			break;
	if (!group)
		return 0;
	*next = id + 1;
	text_size = ALIGN(strlen(group->name) + 1, KTALLY_RECORD_ALIGN);
	*record = (struct ktally_record_group){
		.head.size = sizeof(*record) + text_size,
		.head.type = KTALLY_RECORD_GROUP,
		.head.time = ktime_get_ns() + scope->time_offset,
		.id = group->id,
		.type = group->type,
		.size = group->size,
		.counters = group->nr_definitions - (scope->privileged ? 0 : group->nr_private),
	};
	strscpy_pad(record->name, group->name, text_size);
	return record->head.size;
}
