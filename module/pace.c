// SPDX-License-Identifier: GPL-2.0
/* How draining shares the lock with everyone, and the CPU budget among its workers. */
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "pace.h"

#define SLICE_NS	NSEC_PER_MSEC
/* All workers together get a quarter of one CPU, and each a burst of 5 ms. */
#define BUDGET_DIVISOR	4
#define BURST_NS	(5 * NSEC_PER_MSEC * BUDGET_DIVISOR)
/* What waking a worker costs, which its own clock readings miss. */
#define WAKE_NS		(10 * NSEC_PER_USEC)
/* A longer slice is a preempted worker or a paused virtual CPU, not our work. */
#define MAX_COST_NS	(10 * SLICE_NS)

static unsigned int nr_working;	/* under ktally_lock; the resting ones count */

void ktally_pace_begin(struct ktally_pace *pace, enum ktally_pacer pacer)
{
	lockdep_assert_held(&ktally_lock);
	nr_working += pacer == KTALLY_WORKER;
	pace->pacer = pacer;
	pace->locked_at = ktime_get_ns();
}

/* Return how many jiffies the worker must rest. */
static unsigned long charge(struct ktally_pace *pace, u64 now)
{
	u64 cost = min_t(u64, now - pace->locked_at + WAKE_NS, MAX_COST_NS);

	pace->spent_until = max(pace->spent_until, pace->locked_at) +
			    cost * BUDGET_DIVISOR * nr_working;
	if (pace->spent_until <= now + BURST_NS)
		return 0;
	return nsecs_to_jiffies(pace->spent_until - now - BURST_NS) + 1;
}

static bool let_go(struct ktally_pace *pace, unsigned long rest)
{
	mutex_unlock(&ktally_lock);
	if (rest)
		schedule_timeout_idle(rest);
	else
		cond_resched();
	if (pace->pacer != KTALLY_HURRIED_CALLER)
		mutex_lock(&ktally_lock);
	else if (!mutex_trylock(&ktally_lock))
		return false;
	pace->locked_at = ktime_get_ns();
	return true;
}

bool ktally_pace(struct ktally_pace *pace)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&ktally_lock);
	if (now - pace->locked_at < SLICE_NS)
		return true;
	return let_go(pace, pace->pacer == KTALLY_WORKER ? charge(pace, now) : 0);
}

/* Short jobs are paid for too, or a doorbell could keep a worker running. */
void ktally_pace_end_work(struct ktally_pace *pace)
{
	unsigned long rest = charge(pace, ktime_get_ns());

	if (rest)
		let_go(pace, rest);
	nr_working--;
}
