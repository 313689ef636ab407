/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of the module shares. */
#ifndef KTALLY_CORE_H
#define KTALLY_CORE_H

#include <linux/ktally.h>
#include <linux/mutex.h>
#include <linux/uidgid.h>
#include <linux/workqueue.h>

#include <common/refuse.h>

/*
 * Guards the directory, providers, captures and quotas. Updates and timer ticks
 * never take it. A fault can block for as long as its process likes, so user
 * memory is never touched under it. debugfs puts it outside mmap_lock.
 */
extern struct mutex ktally_lock;

extern struct workqueue_struct *ktally_tick_wq;	/* of high priority, and within the budget */
extern struct workqueue_struct *ktally_wq;

/* For memory whose size a user chooses. Running out is the user's error, and not for the log. */
#define KTALLY_GFP_LARGE (GFP_KERNEL_ACCOUNT | __GFP_NOWARN)

/* Drivers own things under a uid that no process can have. */
#define KTALLY_DRIVER_UID INVALID_UID

static inline bool ktally_is_driver(kuid_t uid)
{
	return uid_eq(uid, KTALLY_DRIVER_UID);
}

#endif
