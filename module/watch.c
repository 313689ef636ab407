// SPDX-License-Identifier: GPL-2.0
/* Keeps the live captures in step with the directory and the providers. */
#include <linux/sched/signal.h>

#include "capture.h"
#include "provider.h"
#include "watch.h"

static LIST_HEAD(live_captures);

/* Decided once, so a process stays in a tree that it is later orphaned from. */
static void watch_if_in_scope(struct ktally_capture *capture, struct ktally_provider *provider)
{
	if (ktally_scope_has(&capture->selection.scope, provider->uid, provider->process))
		set_bit(capture->selection.watcher, provider->watchers);
	cond_resched();
}

/* For this and the next, the capture's timer is not running. */
void ktally_watch_add(struct ktally_capture *capture)
{
	struct ktally_provider *provider;

	lockdep_assert_held(&ktally_lock);
	list_add_tail(&capture->node, &live_captures);
	list_for_each_entry(provider, &ktally_providers, node)
		watch_if_in_scope(capture, provider);
}

void ktally_watch_remove(struct ktally_capture *capture)
{
	struct ktally_provider *provider;

	lockdep_assert_held(&ktally_lock);
	list_del(&capture->node);
	list_for_each_entry(provider, &ktally_providers, node)
		clear_bit(capture->selection.watcher, provider->watchers);
}

void ktally_watch_end_all(enum ktally_stop_reason reason)
{
	struct ktally_capture *capture, *next;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry_safe(capture, next, &live_captures, node)
		ktally_capture_end(capture, reason);
}

void ktally_watch_definition(struct ktally_definition *definition)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &live_captures, node)
		ktally_capture_add_definition(capture, definition);
}

/* The provider has no share yet, so no tick can be looking at it. */
void ktally_watch_provider(struct ktally_provider *provider)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &live_captures, node)
		watch_if_in_scope(capture, provider);
}

/* The counts move into the columns in one hold, so no sample sees a dip or a double count. */
static void settle(struct ktally_capture *capture, struct ktally_provider *provider)
{
	struct ktally_share *share;
	unsigned long index;

	ktally_ticker_hold(&capture->ticker);
	xa_for_each(&provider->shares, index, share) {
		struct ktally_column *column =
			xa_load(&capture->selection.columns, share->instance->id);

		if (column)
			column->settled += ktally_share_legacy(share);
	}
	clear_bit(capture->selection.watcher, provider->watchers);
	ktally_ticker_release(&capture->ticker);
}

void ktally_watch_departure(struct ktally_provider *provider)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &live_captures, node) {
		if (test_bit(capture->selection.watcher, provider->watchers))
			settle(capture, provider);
		cond_resched();
	}
}

/* The calling process has moved its user's standing share by @amount, to @standing. */
void ktally_watch_standing(const struct ktally_instance *instance, kuid_t uid, s64 amount,
			   s64 standing)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &live_captures, node) {
		const struct ktally_scope *scope = &capture->selection.scope;
		struct ktally_column *column = xa_load(&capture->selection.columns, instance->id);

		if (!column || !ktally_scope_has(scope, uid, task_tgid(current)))
			continue;
		ktally_ticker_hold(&capture->ticker);
		/* A tree has not seen the level that the gauge stood at before. */
		if (scope->root && ktally_instance_is_gauge(instance))
			column->settled = standing;
		else
			column->settled += amount;
		ktally_ticker_release(&capture->ticker);
	}
}
