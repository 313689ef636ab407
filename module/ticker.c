// SPDX-License-Identifier: GPL-2.0
/* When captures sample: deadlines, missed ticks and the budget that they share. */
#include "ticker.h"

/* All captures together get a quarter of one CPU, with bursts of a millisecond. */
#define BUDGET_DIVISOR	4
#define BURST_NS	(BUDGET_DIVISOR * NSEC_PER_MSEC)
/* A tick's lateness stands in for the cost of its interrupt, within these bounds. */
#define MIN_INTERRUPT_NS	NSEC_PER_USEC
#define MAX_INTERRUPT_NS	(10 * NSEC_PER_USEC)
/* A tick can take this long after a cheap one, if its ring has room again or its plan is old. */
#define PLAUSIBLE_NS		(500 * NSEC_PER_USEC)

static atomic64_t spent_until;	/* when the budget will have paid for the work so far */
static unsigned int nr_running;	/* written under ktally_lock */

static void count(atomic64_t *total, u64 amount)
{
	atomic64_set(total, atomic64_read(total) + amount);
}

/*
 * While the budget lasts, any ticker may use it. Once it is spent, each is held
 * to an equal part, so a modest capture keeps its period beside a greedy one.
 */
static void charge(struct ktally_ticker *ticker, u64 start, u64 end, bool in_timer)
{
	s64 late = in_timer ? start - hrtimer_get_expires(&ticker->timer) : 0;
	u64 cost = end - start + clamp_t(s64, late, MIN_INTERRUPT_NS, MAX_INTERRUPT_NS);
	/* One tick that is slower still is a preempted worker or a paused virtual CPU. */
	u64 most = max_t(u64, ticker->last_cost[in_timer], PLAUSIBLE_NS);
	u64 span = min(cost, most) * BUDGET_DIVISOR;
	s64 old = atomic64_read(&spent_until), until;

	lockdep_assert_held(&ticker->lock);
	ticker->last_cost[in_timer] = cost;
	count(&ticker->busy_ns, end - start);
	do {
		until = min(max_t(u64, old, start) + span, end + 2 * BURST_NS);
	} while (!atomic64_try_cmpxchg_relaxed(&spent_until, &old, until));
	if (until > end + BURST_NS)
		ticker->resume_at = max(ticker->resume_at, start + span * READ_ONCE(nr_running));
}

static void count_throttled(struct ktally_ticker *ticker, u64 ticks)
{
	count(&ticker->missed, ticks);
	count(&ticker->throttled, ticks);
}

/* A tick that the worker has not reached by now never happens. */
static void drop_due(struct ktally_ticker *ticker)
{
	if (ticker->due)
		count(&ticker->missed, 1);
	ticker->due = false;
}

/* Many captures can fall due in one interrupt. Once the burst is spent, only small ones stay. */
static u32 lines_allowed(u64 now)
{
	return atomic64_read(&spent_until) > now + BURST_NS ? 512 : KTALLY_TIMER_LINES;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct ktally_ticker *ticker = container_of(timer, struct ktally_ticker, timer);
	u64 start, end, passed;

	raw_spin_lock(&ticker->lock);
	start = ktime_get_ns();
	drop_due(ticker);
	if (start < ticker->resume_at) {
		count_throttled(ticker, 1);
	} else if (ticker->held || !ticker->sample(ticker, start, lines_allowed(start))) {
		ticker->due = true;
		queue_work(ktally_tick_wq, &ticker->work);
	}
	end = ktime_get_ns();
	charge(ticker, start, end, true);

	/* Deadlines stay on their grid, and none is in the past: that would loop. */
	passed = hrtimer_forward(timer, end, ticker->period_ns);
	if (passed > 1)
		count(&ticker->missed, passed - 1);
	if (ticker->resume_at > end)
		count_throttled(ticker,
				hrtimer_forward(timer, ticker->resume_at, ticker->period_ns));
	raw_spin_unlock(&ticker->lock);
	return HRTIMER_RESTART;
}

static bool take_due(struct ktally_ticker *ticker, u64 now)
{
	bool take;

	raw_spin_lock_irq(&ticker->lock);
	take = ticker->due && now >= ticker->resume_at;
	if (ticker->due && !take)
		count_throttled(ticker, 1);
	ticker->due = false;
	ticker->held = take;
	raw_spin_unlock_irq(&ticker->lock);
	return take;
}

static void tick_in_worker(struct work_struct *work)
{
	struct ktally_ticker *ticker = container_of(work, struct ktally_ticker, work);

	mutex_lock(&ktally_lock);
	if (take_due(ticker, ktime_get_ns())) {
		/* Only now is it sure to be later than the timer's last sample. */
		u64 start = ktime_get_ns();

		ticker->sample(ticker, start, 0);
		raw_spin_lock_irq(&ticker->lock);
		charge(ticker, start, ktime_get_ns(), false);
		ticker->held = false;
		raw_spin_unlock_irq(&ticker->lock);
	}
	mutex_unlock(&ktally_lock);
}

void ktally_ticker_init(struct ktally_ticker *ticker, ktally_sample_fn sample)
{
	ticker->sample = sample;
	raw_spin_lock_init(&ticker->lock);
	INIT_WORK(&ticker->work, tick_in_worker);
	hrtimer_setup(&ticker->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
}

void ktally_ticker_start(struct ktally_ticker *ticker, u64 from, u64 period_ns)
{
	lockdep_assert_held(&ktally_lock);
	ticker->running = true;
	ticker->period_ns = period_ns;
	WRITE_ONCE(nr_running, nr_running + 1);
	hrtimer_start(&ticker->timer, from + period_ns, HRTIMER_MODE_ABS_HARD);
}

/* No sample is taken after this, though the worker may still run once. */
void ktally_ticker_stop(struct ktally_ticker *ticker)
{
	lockdep_assert_held(&ktally_lock);
	if (!ticker->running)
		return;
	ticker->running = false;
	WRITE_ONCE(nr_running, nr_running - 1);
	hrtimer_cancel(&ticker->timer);
	raw_spin_lock_irq(&ticker->lock);
	drop_due(ticker);
	raw_spin_unlock_irq(&ticker->lock);
}

/* After ktally_ticker_stop(), and without ktally_lock, which the worker may be waiting for. */
void ktally_ticker_destroy(struct ktally_ticker *ticker)
{
	cancel_work_sync(&ticker->work);
}

static void set_held(struct ktally_ticker *ticker, bool held)
{
	lockdep_assert_held(&ktally_lock);
	raw_spin_lock_irq(&ticker->lock);
	ticker->held = held;
	raw_spin_unlock_irq(&ticker->lock);
}

void ktally_ticker_hold(struct ktally_ticker *ticker)
{
	set_held(ticker, true);
}

void ktally_ticker_release(struct ktally_ticker *ticker)
{
	set_held(ticker, false);
}
