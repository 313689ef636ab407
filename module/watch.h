/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_WATCH_H
#define KTALLY_WATCH_H

#include "capture.h"

struct ktally_tracer;

extern struct list_head ktally_captures;
extern struct list_head ktally_running_captures;
extern struct notifier_block ktally_watch_pm_notifier;

/* Under RCU or ktally_lock. */
#define ktally_for_each_running(capture) \
	list_for_each_entry_rcu(capture, &ktally_running_captures, running, \
				lockdep_is_held(&ktally_lock))

void ktally_watch_add(struct ktally_capture *capture);
void ktally_watch_run(struct ktally_capture *capture);
void ktally_watch_remove(struct ktally_capture *capture);
void ktally_watch_end_all(enum ktally_stop_reason reason);

void ktally_watch_definition(struct ktally_definition *definition);
void ktally_watch_provider(struct ktally_provider *provider);
void ktally_watch_pruned(struct ktally_definition *definition);

/* Each counts a loss only if @err says that there was no memory or quota. */
void ktally_watch_refusal(kuid_t uid, int err);
void ktally_watch_counter_refusal(kuid_t uid, int err, const struct ktally_counter_info *info);
void ktally_watch_tracer_refusal(const struct ktally_tracer *tracer, int err,
				 enum ktally_counted what, struct pid *pid);

#endif
