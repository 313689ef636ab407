// SPDX-License-Identifier: GPL-2.0
/* A counter's value: the live shares of its providers, plus an account for each user. */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "counter.h"
#include "provider.h"
#include "quota.h"
#include "view.h"

/*
 * What one user's departed providers left, and what the user set by hand. It is
 * opened with the user's first share, because leaving cannot fail, and lasts until
 * it has neither a share nor a value.
 */
struct ktally_account {
	struct list_head node;
	kuid_t uid;
	u32 nr_shares;
	bool has_level;		/* the user has set the gauge by hand, if only to 0 */
	s64 value;
};

static struct ktally_account *open_account(struct ktally_instance *instance, kuid_t uid, char *why)
{
	struct ktally_account *account;
	int err;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(account, &instance->accounts, node)
		if (uid_eq(account->uid, uid))
			return account;

	err = ktally_quota_charge(uid, KTALLY_QUOTA_SHARES, 1, why);
	if (err)
		return ERR_PTR(err);
	account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	if (!account) {
		ktally_quota_uncharge(uid, KTALLY_QUOTA_SHARES, 1);
		return ERR_PTR(-ENOMEM);
	}
	account->uid = uid;
	list_add(&account->node, &instance->accounts);
	return account;
}

static void close_account(struct ktally_account *account)
{
	ktally_quota_uncharge(account->uid, KTALLY_QUOTA_SHARES, 1);
	list_del(&account->node);
	kfree(account);
}

static void close_if_empty(struct ktally_account *account)
{
	if (!account->nr_shares && !account->value && !account->has_level)
		close_account(account);
}

void ktally_counter_close_accounts(struct ktally_instance *instance)
{
	struct ktally_account *account, *next;

	list_for_each_entry_safe(account, next, &instance->accounts, node)
		close_account(account);
}

/* Whether a user other than @uid provides the counter, or has left a value in it. */
bool ktally_counter_has_other_users(const struct ktally_instance *instance, kuid_t uid)
{
	struct ktally_account *account;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(account, &instance->accounts, node)
		if (!uid_eq(account->uid, uid))
			return true;
	return false;
}

/* The share no longer counts against its user. */
static void disown(struct ktally_share *share)
{
	ktally_quota_uncharge(share->provider->uid, KTALLY_QUOTA_SHARES, 1);
	share->account->nr_shares--;
	close_if_empty(share->account);
}

static struct ktally_share *alloc_share(bool one_cell, const struct ktally_slot *slot)
{
	struct ktally_share *share = kzalloc(sizeof(*share), GFP_KERNEL_ACCOUNT);

	if (!share)
		return NULL;
	if (slot) {
		const struct ktally_slot *shared = &slot[(size_t)nr_cpu_ids * KTALLY_SLAB_SLOTS];

		share->cells.base = (const atomic64_t *)&shared->atomic;
		share->cells.first_row = one_cell ? NULL : slot;
		share->cells.shared_row = shared;
		return share;
	}
	share->cells.base = &share->kernel.base;
	if (one_cell)
		return share;
	share->kernel.cells = alloc_percpu_gfp(atomic64_t, GFP_KERNEL_ACCOUNT);
	share->cells.percpu = share->kernel.cells;
	if (share->kernel.cells)
		return share;
	kfree(share);
	return NULL;
}

/* A share at @slot in a slab's first row, or in kernel memory if @slot is NULL. */
struct ktally_share *ktally_share_create(struct ktally_provider *provider,
					 struct ktally_instance *instance,
					 const struct ktally_slot *slot, char *why)
{
	struct ktally_account *account = open_account(instance, provider->uid, why);
	struct ktally_share *share;
	int err;

	if (IS_ERR(account))
		return ERR_CAST(account);
	err = ktally_views_make_room(instance, provider) ?:
	      ktally_quota_charge(provider->uid, KTALLY_QUOTA_SHARES, 1, why);
	if (err)
		goto fail;
	share = alloc_share(ktally_instance_has_one_cell(instance), slot);
	if (!share) {
		ktally_quota_uncharge(provider->uid, KTALLY_QUOTA_SHARES, 1);
		err = -ENOMEM;
		goto fail;
	}
	if (ktally_instance_is_gauge(instance) && !slot)
		share->cells.is_set = &share->kernel.is_set;
	else if (ktally_instance_is_gauge(instance) && provider->marks_gauges)
		share->cells.is_set = (const atomic64_t *)&share->cells.shared_row->rseq;
	share->provider = provider;
	share->instance = instance;
	share->account = account;
	account->nr_shares++;
	return share;
fail:
	close_if_empty(account);
	return ERR_PTR(err);
}

void ktally_share_free(struct ktally_share *share)
{
	free_percpu(share->kernel.cells);
	kfree(share);
}

/* Undo ktally_share_create() for a share that was never published. */
void ktally_share_discard(struct ktally_share *share)
{
	disown(share);
	ktally_share_free(share);
}

static u32 lines_of(const struct ktally_share *share)
{
	return 1 + (share->cells.first_row || share->cells.percpu ? nr_cpu_ids : 0);
}

void ktally_share_publish(struct ktally_share *share)
{
	struct ktally_instance *instance = share->instance;

	lockdep_assert_held(&ktally_lock);
	kref_get(&instance->definition->ref);
	WRITE_ONCE(instance->nr_shares, instance->nr_shares + 1);
	WRITE_ONCE(instance->lines, instance->lines + lines_of(share));
	if (share->cells.first_row)
		list_add_tail_rcu(&share->node, &instance->shares);
	else
		list_add_rcu(&share->node, &instance->shares);
	ktally_views_add(share);
}

/* What stays in the total when the provider leaves. */
static s64 legacy(const struct ktally_share *share)
{
	return ktally_instance_is_gauge(share->instance) ? 0 : ktally_share_total(share);
}

/* Ticks may still be walking past the share: free it after a grace period. */
void ktally_share_retire(struct ktally_share *share)
{
	struct ktally_instance *instance = share->instance;

	lockdep_assert_held(&ktally_lock);
	share->account->value += legacy(share);
	list_del_rcu(&share->node);
	WRITE_ONCE(instance->nr_shares, instance->nr_shares - 1);
	WRITE_ONCE(instance->lines, instance->lines - lines_of(share));
	disown(share);
	ktally_definition_put(instance->definition);
}

/* Only for a share in kernel memory. Adds that race with it land before or after. */
void ktally_share_set(struct ktally_share *share, s64 value)
{
	atomic64_set(&share->kernel.base, value - ktally_cells_sum_cpus(&share->cells));
	ktally_mark_set(&share->kernel);
}

/* The part of the total that no live share holds. A gauge has none unless it was set by hand. */
struct ktally_value ktally_counter_settled(const struct ktally_instance *instance,
					   const struct ktally_scope *scope)
{
	struct ktally_value sum = {
		.id = instance->id,
		.flags = ktally_instance_is_gauge(instance) ? KTALLY_VALUE_ABSENT : 0,
	};
	struct ktally_account *account;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(account, &instance->accounts, node) {
		if (!ktally_scope_has_process(scope, account->uid, NULL))
			continue;
		sum.value += account->value;
		if (account->has_level)
			sum.flags = 0;
	}
	return sum;
}

struct ktally_value ktally_counter_value(const struct ktally_instance *instance,
					 const struct ktally_scope *scope)
{
	u32 flags = ktally_instance_flags(instance, ktime_get_ns());
	struct ktally_value sum = ktally_counter_settled(instance, scope);
	struct ktally_share *share;

	/* Pairs with the release in take_reading(). */
	if (ktally_instance_is_polled(instance) && !smp_load_acquire(&instance->was_read))
		flags |= KTALLY_VALUE_ABSENT;
	list_for_each_entry(share, &instance->shares, node) {
		if (ktally_scope_has_user(scope, share->provider->uid) &&
		    ktally_cells_are_set(&share->cells)) {
			sum.value += ktally_share_total(share);
			sum.flags = 0;
		}
	}
	sum.flags |= flags;
	return sum;
}

int ktally_counter_update_standing(struct ktally_instance *instance,
				   const struct ktally_scope *scope, bool set, s64 *value,
				   char *why)
{
	struct ktally_account *account = open_account(instance, scope->uid, why);
	s64 amount = *value;

	if (IS_ERR(account))
		return PTR_ERR(account);
	/* Offsetting the live shares of a gauge would leave a false level once they go. */
	if (set && ktally_instance_is_gauge(instance))
		amount -= account->value;
	else if (set)
		amount -= ktally_counter_value(instance, scope).value;
	account->value += amount;
	account->has_level = ktally_instance_is_gauge(instance);
	ktally_views_move_account(instance, scope->uid, amount, account->value);
	close_if_empty(account);
	*value = ktally_counter_value(instance, scope).value;
	return 0;
}

/* Bring each user's total to zero. Gauges keep only live levels. No capture may be live. */
void ktally_counter_reset(struct ktally_instance *instance)
{
	struct ktally_account *account, *next;
	struct ktally_share *share;

	lockdep_assert_held(&ktally_lock);
	atomic64_set(&instance->unread_ns, 0);
	list_for_each_entry_safe(account, next, &instance->accounts, node) {
		/* A level falls for perf too, but a count that it is taking goes on. */
		if (ktally_instance_is_gauge(instance))
			ktally_views_move_account(instance, account->uid, -account->value, 0);
		account->value = 0;
		account->has_level = false;
		close_if_empty(account);
	}
	list_for_each_entry(share, &instance->shares, node)
		share->account->value -= legacy(share);
}
