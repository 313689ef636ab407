// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/suspend.h>

#include "chardev.h"
#include "clock.h"
#include "core.h"
#include "debugfs.h"
#include "directory.h"
#include "group.h"
#include "pmu.h"
#include "tracer.h"
#include "watch.h"

DEFINE_MUTEX(ktally_lock);	/* core.h says what it guards */
struct workqueue_struct *ktally_tick_wq;
struct workqueue_struct *ktally_wq;

/* No file and no event is open, but what they held may be on its way out. */
static void tear_down(void)
{
	unregister_pm_notifier(&ktally_watch_pm_notifier);
	rcu_barrier();
	drain_workqueue(ktally_wq);
	ktally_directory_exit();
	ktally_debugfs_exit();
	ktally_pmu_exit();

	/* An insertion that ran out of memory can leave nodes in an array that is empty. */
	ktally_groups_exit();
	ktally_tracers_exit();
	ktally_quotas_exit();
	xa_destroy(&ktally_providers);
}

static int __init ktally_init(void)
{
	int err = -ENOMEM;

	ktally_tick_wq = alloc_workqueue("ktally_tick", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!ktally_tick_wq)
		return err;
	ktally_wq = alloc_workqueue("ktally", WQ_UNBOUND, 0);
	if (!ktally_wq)
		goto out_tick_wq;
	err = ktally_pmu_init();
	if (err)
		goto out_wq;
	ktally_clock_init();
	ktally_debugfs_init();
	err = register_pm_notifier(&ktally_watch_pm_notifier) ?: ktally_directory_init() ?:
	      ktally_chardev_init();
	if (!err)
		return 0;

	tear_down();
out_wq:
	destroy_workqueue(ktally_wq);
out_tick_wq:
	destroy_workqueue(ktally_tick_wq);
	return err;
}

static void __exit ktally_exit(void)
{
	ktally_chardev_exit();
	tear_down();
	destroy_workqueue(ktally_wq);
	destroy_workqueue(ktally_tick_wq);
}

module_init(ktally_init);
module_exit(ktally_exit);

MODULE_DESCRIPTION("Counters shared by programs and drivers, captured on one clock");
MODULE_LICENSE("GPL");
