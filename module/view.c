// SPDX-License-Identifier: GPL-2.0
/* Views: the totals that captures and perf events read. */
#include <linux/sched/signal.h>

#include "backend.h"
#include "view.h"

seqcount_latch_t ktally_latch = SEQCNT_LATCH_ZERO(ktally_latch);
atomic_t ktally_hurried_readers;
atomic64_t ktally_generation = ATOMIC64_INIT(1);

static struct ktally_value sum(const struct ktally_view *view, unsigned int copy)
{
	struct ktally_value total = view->settled[copy];
	struct ktally_share *share;

	ktally_for_each_share(share, view->instance) {
		if (!ktally_view_has_share(view, share, copy) ||
		    (total.flags && !ktally_cells_are_set(&share->cells)))
			continue;
		total.value += ktally_share_read(share);
		total.flags = 0;
	}
	return total;
}

/* Preemption is off. It is safe in NMI. */
struct ktally_value ktally_view_value(const struct ktally_view *view)
{
	struct ktally_value total;
	unsigned int sequence;
	bool hurried = false;

	rcu_read_lock();
	do {
		sequence = ktally_views_begin();
		total = sum(view, sequence & 1);
	} while (ktally_views_retry(sequence, &hurried));
	rcu_read_unlock();
	return total;
}

struct ktally_value ktally_view_value_locked(const struct ktally_view *view)
{
	lockdep_assert_held(&ktally_lock);
	return sum(view, 0);
}

/*
 * Give the total as a number plus some cells, which holds until the generation
 * changes. Return false if there are several live shares. Needs RCU, with preemption off.
 */
bool ktally_view_reduce(const struct ktally_view *view, struct ktally_value *settled,
			struct ktally_cells *cells)
{
	/* Not const: a 32-bit x86 reads it with a locked compare and exchange. */
	static atomic64_t zero;
	struct ktally_share *share;
	unsigned int sequence, live;
	bool hurried = false;

	do {
		sequence = ktally_views_begin();
		*settled = view->settled[sequence & 1];
		*cells = (struct ktally_cells){ .base = &zero, .is_set = &zero };
		live = 0;
		ktally_for_each_share(share, view->instance) {
			if (!ktally_view_has_share(view, share, sequence & 1))
				continue;
			if (live++)
				break;
			*cells = share->cells;
		}
	} while (ktally_views_retry(sequence, &hurried));
	return live < 2;
}

/* As soon as readers can see a change, and so before the grace period of a share that left. */
static void next_generation(void)
{
	lockdep_assert_held(&ktally_lock);
	/* Pairs with the acquire in ktally_views_generation(). */
	atomic64_set_release(&ktally_generation, atomic64_read(&ktally_generation) + 1);
}

/* @view is zeroed. */
void ktally_view_attach(struct ktally_view *view, struct ktally_instance *instance,
			const struct ktally_scope *scope)
{
	kref_get(&instance->definition->ref);
	view->instance = instance;
	view->scope = scope;
	view->settled[0] = ktally_counter_settled(instance, scope);
	view->settled[1] = view->settled[0];
	list_add_tail(&view->node, &instance->views);
}

/* After this and the next, ktally_backends_update() passes the change on. */
void ktally_view_detach(struct ktally_view *view)
{
	ktally_view_want(view, 0);
	list_del(&view->node);
	if (view->by_cpu)
		ktally_cpu_view_destroy(view->by_cpu);
	ktally_definition_put(view->instance->definition);
}

void ktally_view_want(struct ktally_view *view, u64 period_ns)
{
	struct ktally_binding *binding;

	lockdep_assert_held(&ktally_lock);
	if (view->period_ns == period_ns)
		return;
	view->period_ns = period_ns;
	list_for_each_entry(binding, &view->instance->bindings, node)
		binding->backend->wants_changed = true;
}

/* Before its first reading, take in what a polled counter gained unseen. */
void ktally_view_catch_up(struct ktally_view *view)
{
	struct ktally_share *share;

	if (!ktally_instance_is_reported(view->instance))
		return;
	ktally_for_each_share(share, view->instance)
		if (ktally_scope_has_provider(view->scope, share->provider))
			view->settled[0].value += atomic64_read(&share->unseen);
	view->settled[1] = view->settled[0];
}

bool ktally_views_pin(const struct ktally_instance *instance)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node)
		if (refcount_read(&view->pins))
			return true;
	return false;
}

/* For a share of @provider, since ktally_views_add() cannot fail. */
int ktally_views_make_room(struct ktally_instance *instance,
			   const struct ktally_provider *provider)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node)
		if (view->by_cpu && ktally_scope_has_provider(view->scope, provider) &&
		    ktally_cpu_view_make_room(view->by_cpu))
			return -ENOMEM;
	return 0;
}

/* The share is now in its instance's list. */
void ktally_views_add(const struct ktally_share *share)
{
	struct ktally_view *view;

	list_for_each_entry(view, &share->instance->views, node)
		if (view->by_cpu && ktally_scope_has_provider(view->scope, share->provider))
			ktally_cpu_view_add(view->by_cpu, share);
	next_generation();
}

/* Send readers to copy 1, and at the next call back to copy 0. */
static void flip(void)
{
	lockdep_assert_held(&ktally_lock);
	while (atomic_read(&ktally_hurried_readers))
		cpu_relax();
	preempt_disable();
	raw_write_seqcount_latch(&ktally_latch);
	next_generation();
	preempt_enable();
}

static void update_second_copies(struct ktally_instance *instance)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node) {
		view->settled[1] = view->settled[0];
		if (view->by_cpu)
			ktally_cpu_view_update_second_copy(view->by_cpu);
	}
}

static void settle_share(const struct ktally_share *share)
{
	s64 value = ktally_share_read(share);
	struct ktally_view *view;

	list_for_each_entry(view, &share->instance->views, node) {
		if (!ktally_scope_has_provider(view->scope, share->provider))
			continue;
		view->settled[0].value += value;
		if (view->by_cpu)
			ktally_cpu_view_settle(view->by_cpu, share);
	}
}

/* The provider is leaving: its counts stay in every view, and its levels go. */
void ktally_views_settle(struct ktally_provider *provider)
{
	struct ktally_share *share;
	unsigned long index;

	flip();
	xa_for_each(&provider->shares, index, share) {
		if (!ktally_instance_is_gauge(share->instance))
			settle_share(share);
		cond_resched();
	}
	WRITE_ONCE(provider->gone[0], true);
	flip();
	xa_for_each(&provider->shares, index, share) {
		update_second_copies(share->instance);
		cond_resched();
	}
	WRITE_ONCE(provider->gone[1], true);
}

/* The calling process has moved @uid's account by @amount, to @balance. */
void ktally_views_move_account(struct ktally_instance *instance, kuid_t uid, s64 amount,
			       s64 balance)
{
	struct ktally_view *view;

	flip();
	list_for_each_entry(view, &instance->views, node) {
		if (!ktally_scope_has_process(view->scope, uid, task_tgid(current)))
			continue;
		/* A tree has not seen the level that the gauge stood at before. */
		if (view->scope->root && ktally_instance_is_gauge(instance))
			view->settled[0].value = balance;
		else
			view->settled[0].value += amount;
		view->settled[0].flags = 0;
	}
	flip();
	update_second_copies(instance);
}
