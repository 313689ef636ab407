// SPDX-License-Identifier: GPL-2.0
/* Views: the totals that captures and perf events read. */
#include <linux/sched/signal.h>

#include "backend.h"
#include "view.h"

seqcount_latch_t ktally_latch = SEQCNT_LATCH_ZERO(ktally_latch);
atomic_t ktally_hurried_readers;

static s64 sum_cpu(const struct ktally_view *view, unsigned int cpu, unsigned int copy)
{
	s64 sum = view->settled_by_cpu[cpu][copy];
	struct ktally_share *share;

	ktally_for_each_share(share, view->instance)
		if (!READ_ONCE(share->provider->gone[copy]) &&
		    ktally_scope_has_user(view->scope, share->provider->uid))
			sum += ktally_share_read_cpu(share, cpu);
	return sum;
}

static __always_inline s64 read(const struct ktally_view *view, bool one_cpu, unsigned int cpu)
{
	unsigned int sequence;
	bool hurried = false;
	s64 sum;

	rcu_read_lock();
	do {
		sequence = ktally_views_begin();
		sum = one_cpu ? sum_cpu(view, cpu, sequence & 1) :
				ktally_view_sum(view, view->scope, sequence & 1);
	} while (ktally_views_retry(sequence, &hurried));
	rcu_read_unlock();
	return sum;
}

/* For these two, preemption is off. They are safe in NMI. */
s64 ktally_view_read(const struct ktally_view *view)
{
	return read(view, false, 0);
}

/* What was added on @cpu, from some arbitrary start. */
s64 ktally_view_read_cpu(const struct ktally_view *view, unsigned int cpu)
{
	return read(view, true, cpu);
}

s64 ktally_view_read_locked(const struct ktally_view *view)
{
	lockdep_assert_held(&ktally_lock);
	return ktally_view_sum(view, view->scope, 0);
}

/* @view is zeroed, but for any @settled_by_cpu. */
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
			view->settled[0] += atomic64_read(&share->unseen);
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

/* Send readers to copy 1, and at the next call back to copy 0. */
static void flip(void)
{
	lockdep_assert_held(&ktally_lock);
	while (atomic_read(&ktally_hurried_readers))
		cpu_relax();
	raw_write_seqcount_latch(&ktally_latch);
}

static void update_second_copies(struct ktally_instance *instance)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node) {
		view->settled[1] = view->settled[0];
		for (unsigned int cpu = 0; view->settled_by_cpu && cpu < nr_cpu_ids; cpu++)
			view->settled_by_cpu[cpu][1] = view->settled_by_cpu[cpu][0];
	}
}

static void settle_share(const struct ktally_share *share)
{
	s64 value = ktally_share_read(share);
	struct ktally_view *view;
	unsigned int cpu;

	list_for_each_entry(view, &share->instance->views, node) {
		if (!ktally_scope_has_provider(view->scope, share->provider))
			continue;
		view->settled[0] += value;
		if (view->settled_by_cpu)
			for_each_possible_cpu(cpu)
				view->settled_by_cpu[cpu][0] += ktally_share_read_cpu(share, cpu);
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
			view->settled[0] = balance;
		else
			view->settled[0] += amount;
	}
	flip();
	update_second_copies(instance);
}
