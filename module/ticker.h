/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_TICKER_H
#define KTALLY_TICKER_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

#include "core.h"

struct ktally_ticker;

/*
 * In the timer, @lines is how many cache lines it may read, and it declines by
 * returning false. In the worker, @lines is 0.
 */
typedef bool (*ktally_sample_fn)(struct ktally_ticker *ticker, u64 now, u32 lines);

#define KTALLY_TIMER_LINES 4096

/*
 * Calls @sample once a period: in the timer where it can, else in a worker that
 * has ktally_lock. What @sample touches belongs to the timer, except while a
 * task that has ktally_lock holds the ticker. A tick that finds it held goes to
 * the worker, so it is late but not lost.
 */
struct ktally_ticker {
	struct hrtimer timer;
	struct work_struct work;
	ktally_sample_fn sample;
	u64 period_ns;
	bool running;		/* under ktally_lock */

	raw_spinlock_t lock;	/* guards the fields below, and is held through a tick */
	bool held;
	bool due;		/* a tick waits for the worker */
	u64 resume_at;		/* the budget allows no tick before this */
	u64 last_cost[2];	/* of the worker and of the timer */

	/* Written under @lock. Holders read them without it. */
	atomic64_t missed;
	atomic64_t throttled;
	atomic64_t busy_ns;
};

void ktally_ticker_init(struct ktally_ticker *ticker, ktally_sample_fn sample);
void ktally_ticker_start(struct ktally_ticker *ticker, u64 from, u64 period_ns);
void ktally_ticker_stop(struct ktally_ticker *ticker);
void ktally_ticker_destroy(struct ktally_ticker *ticker);
void ktally_ticker_hold(struct ktally_ticker *ticker);
void ktally_ticker_release(struct ktally_ticker *ticker);

#endif
