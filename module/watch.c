// SPDX-License-Identifier: GPL-2.0
/* Keeps the captures in step with the directory, the providers, the backends and suspends. */
#include <linux/sched/signal.h>
#include <linux/suspend.h>

#include "backend.h"
#include "tracer.h"
#include "watch.h"

LIST_HEAD(ktally_captures);
LIST_HEAD(ktally_running_captures);

static bool is_live(const struct ktally_capture *capture)
{
	return capture->state != KTALLY_STATE_STOPPED;
}

/* Decided once, so a process stays in a tree that it is later orphaned from. */
static void watch_if_in_scope(struct ktally_capture *capture, struct ktally_provider *provider)
{
	const struct ktally_scope *scope = &capture->selection.scope;

	if (ktally_scope_has_process(scope, provider->uid, provider->process))
		set_bit(scope->watcher, provider->watchers);
	cond_resched();
}

void ktally_watch_add(struct ktally_capture *capture)
{
	struct ktally_provider *provider;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each(&ktally_providers, id, provider)
		watch_if_in_scope(capture, provider);
}

static void count_process(struct ktally_capture *capture, const struct ktally_provider *provider)
{
	if (provider->process && ktally_capture_watches(capture, provider))
		ktally_capture_count_task(capture, KTALLY_PROCESS_CONNECTED, provider->process);
}

void ktally_watch_run(struct ktally_capture *capture)
{
	struct ktally_provider *provider;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each(&ktally_providers, id, provider)
		count_process(capture, provider);
	list_add_tail_rcu(&capture->running, &ktally_running_captures);
	ktally_tracers_update();
	ktally_backends_update();
}

/* Its timer is not running. */
void ktally_watch_remove(struct ktally_capture *capture)
{
	struct ktally_provider *provider;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	if (capture->state == KTALLY_STATE_RUNNING) {
		list_del_rcu(&capture->running);
		capture->was_fed = !list_empty(&ktally_backends);
		capture->fed_until = get_state_synchronize_rcu();
	}
	xa_for_each(&ktally_providers, id, provider)
		clear_bit(capture->selection.scope.watcher, provider->watchers);
	ktally_selection_withdraw(&capture->selection);
	ktally_tracers_update();
	ktally_backends_update();
}

void ktally_watch_end_all(enum ktally_stop_reason reason)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &ktally_captures, node)
		if (is_live(capture))
			ktally_capture_end(capture, reason);
}

void ktally_watch_definition(struct ktally_definition *definition)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &ktally_captures, node)
		if (is_live(capture))
			ktally_capture_add_definition(capture, definition);
}

/* The provider has no share yet, so no tick can be looking at it. */
void ktally_watch_provider(struct ktally_provider *provider)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &ktally_captures, node)
		if (is_live(capture))
			watch_if_in_scope(capture, provider);
	ktally_for_each_running(capture)
		count_process(capture, provider);
}

/* The definition has left the directory. */
void ktally_watch_pruned(struct ktally_definition *definition)
{
	struct ktally_capture *capture;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(capture, &ktally_captures, node)
		if (is_live(capture))
			ktally_capture_prune(capture, definition);
}

static int note_suspend(struct notifier_block *block, unsigned long event, void *unused)
{
	struct ktally_capture *capture;

	if (event != PM_POST_SUSPEND && event != PM_POST_HIBERNATION)
		return NOTIFY_DONE;
	mutex_lock(&ktally_lock);
	ktally_for_each_running(capture)
		ktally_stream_note_suspend(&capture->stream);
	mutex_unlock(&ktally_lock);
	return NOTIFY_OK;
}

struct notifier_block ktally_watch_pm_notifier = { .notifier_call = note_suspend };

static bool is_for_want_of_room(int err)
{
	lockdep_assert_held(&ktally_lock);
	/* Allocations give up on a process that is being killed, and it has nothing more to say. */
	return (err == -EDQUOT || err == -ENOMEM) && !fatal_signal_pending(current);
}

static bool has_caller(const struct ktally_capture *capture, kuid_t uid)
{
	return ktally_scope_has_process(&capture->selection.scope, uid, task_tgid(current));
}

/* The calling process could not connect. */
void ktally_watch_refusal(kuid_t uid, int err)
{
	struct ktally_capture *capture;

	if (!is_for_want_of_room(err))
		return;
	ktally_for_each_running(capture)
		if (has_caller(capture, uid))
			ktally_capture_count_task(capture, KTALLY_PROCESS_LEFT_OUT,
						  task_tgid(current));
}

/* The calling process could not define or join this counter. */
void ktally_watch_counter_refusal(kuid_t uid, int err, const struct ktally_counter_info *info)
{
	struct ktally_capture *capture;
	char names[2 * KTALLY_NAME_SIZE];
	const char *key;

	if (!is_for_want_of_room(err))
		return;
	/* A definition as its caller gave it may have no key yet. */
	scnprintf(names, sizeof(names), "%s\n%s\n%s", info->category ?: "", info->device ?: "",
		  info->name ?: "");
	key = info->key && *info->key ? info->key : names;
	ktally_for_each_running(capture)
		if (has_caller(capture, uid))
			ktally_capture_leave_out_counter(capture, key);
}

/* The thread @pid got no ring, or the process @pid could not declare an object. */
void ktally_watch_tracer_refusal(const struct ktally_tracer *tracer, int err,
				 enum ktally_counted what, struct pid *pid)
{
	struct ktally_capture *capture;

	if (!is_for_want_of_room(err))
		return;
	ktally_for_each_running(capture)
		if (ktally_capture_traces(capture, tracer))
			ktally_capture_count_task(capture, what, pid);
}
