/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_VIEW_H
#define KTALLY_VIEW_H

#include <linux/rculist.h>
#include <linux/refcount.h>
#include <linux/seqlock.h>

#include "cpu_view.h"
#include "provider.h"

/*
 * One reader's total of one counter, readable in any context without a lock: what
 * has settled, plus the live shares in scope. What has settled is kept twice. A
 * provider's departure moves its counts into the copy that readers are not using,
 * so none of them sees a dip or a double count, and it allocates nothing.
 */
struct ktally_view {
	struct ktally_instance *instance;
	struct ktally_value settled[2];	/* KTALLY_VALUE_ABSENT if a gauge has no standing level */
	struct ktally_cpu_view *by_cpu;	/* NULL unless it is read a CPU at a time */
	const struct ktally_scope *scope;	/* also tells one reader from another */
	u64 period_ns;			/* how often it wants backends' values, or 0 */
	refcount_t pins;		/* perf's events: they keep the counter from pruning */
	struct list_head node;		/* in the instance's views */
};

extern seqcount_latch_t ktally_latch;
extern atomic_t ktally_hurried_readers;
extern atomic64_t ktally_generation;

/* It is never 0, and changes whenever a share comes or goes, or an account moves. */
static inline u64 ktally_views_generation(void)
{
	/* Pairs with the release in next_generation(). */
	return atomic64_read_acquire(&ktally_generation);
}

/*
 * Read between these two, under RCU and with preemption off, from the copy that
 * the low bit of the sequence names. Writers wait for a reader that has had to
 * retry, so it ends after three passes at most. *@hurried starts false.
 */
static inline unsigned int ktally_views_begin(void)
{
	return raw_read_seqcount_latch(&ktally_latch);
}

static inline bool ktally_views_retry(unsigned int sequence, bool *hurried)
{
	bool again = read_seqcount_retry(&ktally_latch.seqcount, sequence);

	if (unlikely(again != *hurried)) {
		atomic_add(again ? 1 : -1, &ktally_hurried_readers);
		*hurried = again;
	}
	return again;
}

static inline bool ktally_scope_has_provider(const struct ktally_scope *scope,
					     const struct ktally_provider *provider)
{
	return scope->watching ? test_bit(scope->watcher, provider->watchers) :
				 ktally_scope_has_user(scope, provider->uid);
}

#define ktally_for_each_share(share, instance) \
	list_for_each_entry_rcu(share, &(instance)->shares, node, lockdep_is_held(&ktally_lock))

static inline bool ktally_view_has_share(const struct ktally_view *view,
					 const struct ktally_share *share, unsigned int copy)
{
	return !READ_ONCE(share->provider->gone[copy]) &&
	       ktally_scope_has_provider(view->scope, share->provider);
}

/* What reading it costs, in cache lines. */
static inline u32 ktally_view_lines(const struct ktally_view *view)
{
	return 1 + READ_ONCE(view->instance->lines);
}

/* The only flag that these give is KTALLY_VALUE_ABSENT. */
struct ktally_value ktally_view_value(const struct ktally_view *view);
bool ktally_view_reduce(const struct ktally_view *view, struct ktally_value *settled,
			struct ktally_cells *cells);

static inline s64 ktally_view_read(const struct ktally_view *view)
{
	return ktally_view_value(view).value;
}

/* The rest need ktally_lock. */
struct ktally_value ktally_view_value_locked(const struct ktally_view *view);

static inline s64 ktally_view_read_locked(const struct ktally_view *view)
{
	return ktally_view_value_locked(view).value;
}

void ktally_view_attach(struct ktally_view *view, struct ktally_instance *instance,
			const struct ktally_scope *scope);
void ktally_view_detach(struct ktally_view *view);
void ktally_view_want(struct ktally_view *view, u64 period_ns);
void ktally_view_catch_up(struct ktally_view *view);

bool ktally_views_pin(const struct ktally_instance *instance);
int ktally_views_make_room(struct ktally_instance *instance,
			   const struct ktally_provider *provider);
void ktally_views_add(const struct ktally_share *share);
void ktally_views_settle(struct ktally_provider *provider);
void ktally_views_move_account(struct ktally_instance *instance, kuid_t uid, s64 amount,
			       s64 balance);

#endif
