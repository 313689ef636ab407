// SPDX-License-Identifier: GPL-2.0
/* The workers that drain spans. Each user has one, so that a flood delays no one else's. */
#include <linux/slab.h>

#include "clock.h"
#include "tracer.h"

#define INTERVAL (HZ / 50)

/* Its work frees it, once it has no tracer. */
struct ktally_drainer {
	struct list_head node;
	kuid_t uid;
	u32 nr_tracers;
	u32 nr_listening;
	struct delayed_work work;
	struct ktally_pace pace;
};

static LIST_HEAD(drainers);

static bool belongs_to(const struct ktally_tracer *tracer, const void *drainer)
{
	return tracer->drainer == drainer;
}

static void drain_in_worker(struct work_struct *work)
{
	struct ktally_drainer *drainer =
		container_of(to_delayed_work(work), struct ktally_drainer, work);

	mutex_lock(&ktally_lock);
	ktally_pace_begin(&drainer->pace, KTALLY_WORKER);
	/* This keeps the intervals short while the threads are idle. */
	ktally_clock_read();
	ktally_tracers_drain(belongs_to, drainer, &drainer->pace);
	ktally_pace_end_work(&drainer->pace);
	if (drainer->nr_listening) {
		queue_delayed_work(ktally_wq, &drainer->work, INTERVAL);
	} else if (!drainer->nr_tracers) {
		cancel_delayed_work(&drainer->work);
		list_del(&drainer->node);
		kfree(drainer);
	}
	mutex_unlock(&ktally_lock);
}

/* The doorbell. The thread that rings it waits for nothing. */
void ktally_drainer_wake(struct ktally_drainer *drainer)
{
	mod_delayed_work(ktally_wq, &drainer->work, 0);
}

/* One of its tracers has gained its first listener, or lost its last. */
void ktally_drainer_listen(struct ktally_drainer *drainer, bool listening)
{
	lockdep_assert_held(&ktally_lock);
	drainer->nr_listening += listening ? 1 : -1;
	if (listening)
		queue_delayed_work(ktally_wq, &drainer->work, INTERVAL);
}

struct ktally_drainer *ktally_drainer_get(kuid_t uid)
{
	struct ktally_drainer *drainer;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(drainer, &drainers, node)
		if (uid_eq(drainer->uid, uid))
			goto out;
	drainer = kzalloc(sizeof(*drainer), GFP_KERNEL_ACCOUNT);
	if (!drainer)
		return NULL;
	drainer->uid = uid;
	INIT_DELAYED_WORK(&drainer->work, drain_in_worker);
	list_add(&drainer->node, &drainers);
out:
	drainer->nr_tracers++;
	return drainer;
}

void ktally_drainer_put(struct ktally_drainer *drainer)
{
	lockdep_assert_held(&ktally_lock);
	if (drainer && !--drainer->nr_tracers)
		ktally_drainer_wake(drainer);
}
