// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "chardev.h"
#include "core.h"
#include "directory.h"

DEFINE_MUTEX(ktally_lock);	/* core.h says what it guards */
struct workqueue_struct *ktally_wq;

static int __init ktally_init(void)
{
	int err;

	ktally_wq = alloc_workqueue("ktally", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!ktally_wq)
		return -ENOMEM;
	err = ktally_directory_init();
	if (err)
		goto out_directory;
	err = ktally_chardev_init();
	if (err)
		goto out_directory;
	return 0;

out_directory:
	ktally_directory_exit();
	destroy_workqueue(ktally_wq);
	return err;
}

static void __exit ktally_exit(void)
{
	ktally_chardev_exit();
	/* Providers that have left are freed by work that a grace period queues. */
	rcu_barrier();
	destroy_workqueue(ktally_wq);
	ktally_directory_exit();
}

module_init(ktally_init);
module_exit(ktally_exit);

MODULE_DESCRIPTION("Counters shared by programs and drivers, captured on one clock");
MODULE_LICENSE("GPL");
