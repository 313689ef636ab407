// SPDX-License-Identifier: GPL-2.0
/* A capture's life: its states, and what each move does. */
#include <linux/idr.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "capture.h"
#include "quota.h"
#include "service.h"
#include "watch.h"

enum move { SELECT, START, STOP, NR_MOVES };

static const struct transition {
	enum ktally_capture_state to;
	const char *refusal;
} transitions[KTALLY_NR_STATES][NR_MOVES] = {
	[KTALLY_STATE_NEW] = {
		[SELECT] = { .to = KTALLY_STATE_READY },
		[START] = { .refusal = "has no selection yet" },
		[STOP] = { .refusal = "has not started" },
	},
	[KTALLY_STATE_READY] = {
		[SELECT] = { .to = KTALLY_STATE_READY },
		[START] = { .to = KTALLY_STATE_RUNNING },
		[STOP] = { .refusal = "has not started" },
	},
	[KTALLY_STATE_RUNNING] = {
		[SELECT] = { .to = KTALLY_STATE_RUNNING },
		[START] = { .refusal = "is already running" },
		[STOP] = { .to = KTALLY_STATE_STOPPED },
	},
	[KTALLY_STATE_STOPPED] = {
		[SELECT] = { .refusal = "has stopped" },
		[START] = { .refusal = "has stopped" },
		[STOP] = { .to = KTALLY_STATE_STOPPED },
	},
};

static DEFINE_IDA(watcher_bits);

static int check_move(const struct ktally_capture *capture, enum move move, char *why)
{
	const char *refusal = transitions[capture->state][move].refusal;

	lockdep_assert_held(&ktally_lock);
	return refusal ? ktally_refuse(why, EBADFD, "the capture %s", refusal) : 0;
}

static void make_move(struct ktally_capture *capture, enum move move)
{
	WRITE_ONCE(capture->state, transitions[capture->state][move].to);
}

static void note_missed(struct ktally_capture *capture)
{
	capture->stream.loss.throttled = atomic64_read(&capture->ticker.throttled);
	capture->stream.loss.missed = atomic64_read(&capture->ticker.missed);
}

static bool write_reading(struct ktally_capture *capture, u64 now)
{
	note_missed(capture);
	return ktally_stream_sample(&capture->stream, (struct ktally_reading){
		capture->selection.values, capture->selection.nr_active, now
	});
}

/* For holders. Return false if the sample was lost. */
static bool sample(struct ktally_capture *capture, u64 now)
{
	ktally_selection_read(&capture->selection);
	ktally_stream_flush(&capture->stream);
	return write_reading(capture, now);
}

static bool on_tick(struct ktally_ticker *ticker, u64 now, bool in_timer)
{
	struct ktally_capture *capture = container_of(ticker, struct ktally_capture, ticker);

	if (!in_timer)
		sample(capture, now);
	else if (!capture->stream.owes && ktally_selection_read_in_timer(&capture->selection))
		write_reading(capture, now);
	else
		return false;
	return true;
}

/* Take a column's first value, the base of its deltas, and queue its record. */
static void begin_column(struct ktally_capture *capture, struct ktally_column *column, u64 now)
{
	if (column->first_time)
		return;
	column->first_time = now;
	column->first_value = ktally_selection_read_column(&capture->selection, column);
	ktally_stream_announce(&capture->stream, column);
}

static void begin_columns(struct ktally_capture *capture, u64 now)
{
	for (u32 i = 0; i < capture->selection.nr_active; i++) {
		struct ktally_column *column = capture->selection.active[i];

		begin_column(capture, column, now);
		capture->selection.values[i].value = column->first_value;
		cond_resched();
	}
	ktally_stream_flush(&capture->stream);
}

static int check_period(u64 period_ns, char *why)
{
	if (period_ns < KTALLY_MIN_PERIOD_NS || period_ns > KTALLY_MAX_PERIOD_NS)
		return ktally_refuse(why, ERANGE, "a period of %llu ns is not from 10 us to 1 hour",
				     period_ns);
	return 0;
}

static void reselect(struct ktally_capture *capture, struct ktally_patterns *patterns,
		     u64 period_ns)
{
	u64 now = ktime_get_ns();

	/* The counters that go get a last sample. */
	ktally_selection_replace(&capture->selection, patterns, !sample(capture, now));
	if (period_ns != capture->period_ns) {
		ktally_ticker_stop(&capture->ticker);
		ktally_stream_period(&capture->stream, now, period_ns);
		ktally_ticker_start(&capture->ticker, now, period_ns);
	}
	begin_columns(capture, now);
}

/* Takes over @patterns if it succeeds. A @period_ns of 0 keeps the period. */
int ktally_capture_select(struct ktally_capture *capture, struct ktally_patterns *patterns,
			  u64 period_ns, char *why)
{
	int err;

	period_ns = period_ns ?: capture->period_ns;
	err = check_move(capture, SELECT, why) ?: check_period(period_ns, why);
	if (err)
		return err;

	ktally_ticker_hold(&capture->ticker);
	err = ktally_selection_prepare(&capture->selection, patterns);
	if (!err) {
		if (capture->state == KTALLY_STATE_RUNNING)
			reselect(capture, patterns, period_ns);
		else
			ktally_selection_replace(&capture->selection, patterns, false);
		capture->period_ns = period_ns;
		make_move(capture, SELECT);
	}
	ktally_ticker_release(&capture->ticker);
	return err;
}

int ktally_capture_start(struct ktally_capture *capture, char *why)
{
	int err = ktally_service_check(why) ?: check_move(capture, START, why);
	u64 now = ktime_get_ns();

	if (err)
		return err;
	ktally_stream_start(&capture->stream, now, capture->period_ns);
	begin_columns(capture, now);
	write_reading(capture, now);
	make_move(capture, START);
	/* From the present, so that the time spent above misses no tick. */
	ktally_ticker_start(&capture->ticker, ktime_get_ns(), capture->period_ns);
	return 0;
}

/* Stop a live capture in any state. One that never started gets an empty stream. */
void ktally_capture_end(struct ktally_capture *capture, enum ktally_stop_reason reason)
{
	struct ktally_reading last = {};

	ktally_ticker_stop(&capture->ticker);
	note_missed(capture);
	last.time = ktime_get_ns();
	if (capture->state == KTALLY_STATE_RUNNING) {
		last.count = ktally_selection_read_last(&capture->selection);
		last.values = capture->selection.values;
	} else {
		ktally_stream_start(&capture->stream, last.time, capture->period_ns);
	}
	ktally_watch_remove(capture);
	ktally_stream_stop(&capture->stream, last, reason);
	/* Pairs with the acquire in poll(): what the stream owes is settled before the state. */
	smp_store_release(&capture->state, KTALLY_STATE_STOPPED);
	wake_up_interruptible_poll(&capture->stream.ring.wait, EPOLLIN | EPOLLRDNORM | EPOLLHUP);
}

int ktally_capture_stop(struct ktally_capture *capture, char *why)
{
	int err = check_move(capture, STOP, why);

	if (!err && capture->state == KTALLY_STATE_RUNNING)
		ktally_capture_end(capture, KTALLY_STOP_REQUESTED);
	return err;
}

/* A definition is new, or has gained text. */
void ktally_capture_add_definition(struct ktally_capture *capture,
				   struct ktally_definition *definition)
{
	struct mem_cgroup *old_memcg = set_active_memcg(capture->memcg);
	bool running = capture->state == KTALLY_STATE_RUNNING;

	ktally_ticker_hold(&capture->ticker);
	for (u32 core = 0; core < definition->info.cores; core++) {
		struct ktally_instance *instance = &definition->instances[core];
		struct ktally_column *column = xa_load(&capture->selection.columns, instance->id);

		if (column) {
			if (column->first_time)
				ktally_stream_announce(&capture->stream, column);
			continue;
		}
		column = ktally_selection_offer(&capture->selection, instance);
		if (IS_ERR(column))
			capture->stream.loss.left_out++;
		else if (column && running)
			begin_column(capture, column, ktime_get_ns());
	}
	ktally_stream_flush(&capture->stream);
	ktally_ticker_release(&capture->ticker);
	set_active_memcg(old_memcg);
}

void ktally_capture_flush(struct ktally_capture *capture)
{
	ktally_ticker_hold(&capture->ticker);
	ktally_stream_flush(&capture->stream);
	ktally_ticker_release(&capture->ticker);
}

void ktally_capture_status(struct ktally_capture *capture, struct ktally_status *status)
{
	ktally_ticker_hold(&capture->ticker);
	note_missed(capture);
	status->loss = capture->stream.loss;
	status->loss.overwritten = capture->stream.ring.overwritten;
	status->samples = capture->stream.samples;
	ktally_ticker_release(&capture->ticker);

	status->period_ns = capture->period_ns;
	status->busy_ns = atomic64_read(&capture->ticker.busy_ns);
	status->state = capture->state;
	status->flags = capture->stream.start.head.flags;
	status->nr_counters = capture->selection.nr_active;
	ktally_ring_describe(&capture->stream.ring, status);
}

/* Encode the start record at position 0, and the counter with id N at position N + 1. */
size_t ktally_capture_describe(struct ktally_capture *capture, unsigned long *next, void *record)
{
	struct ktally_column *column;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	if (!*next) {
		*next = 1;
		memcpy(record, &capture->stream.start, sizeof(capture->stream.start));
		return capture->stream.start.head.size;
	}
	xa_for_each_start(&capture->selection.columns, id, column, *next - 1) {
		if (column->first_time) {
			*next = id + 2;
			return ktally_instance_encode(column->instance, column->first_time,
						      column->first_value, record);
		}
	}
	return 0;
}

static void uncharge(kuid_t uid, u32 ring_size)
{
	mutex_lock(&ktally_lock);
	ktally_quota_uncharge(uid, KTALLY_QUOTA_RING_KIB, ring_size / SZ_1K);
	ktally_quota_uncharge(uid, KTALLY_QUOTA_CAPTURES, 1);
	mutex_unlock(&ktally_lock);
}

static int charge(kuid_t uid, u32 ring_size, char *why)
{
	int err;

	mutex_lock(&ktally_lock);
	err = ktally_service_check(why) ?: ktally_quota_charge(uid, KTALLY_QUOTA_CAPTURES, 1, why);
	if (!err) {
		err = ktally_quota_charge(uid, KTALLY_QUOTA_RING_KIB, ring_size / SZ_1K, why);
		if (err)
			ktally_quota_uncharge(uid, KTALLY_QUOTA_CAPTURES, 1);
	}
	mutex_unlock(&ktally_lock);
	return err;
}

/* A large ring takes long to allocate, so this runs without ktally_lock. */
static struct ktally_capture *alloc_capture(const struct ktally_scope *scope,
					    const struct ktally_create *create, u32 ring_size)
{
	struct ktally_capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	int watcher;

	if (!capture)
		return NULL;
	watcher = ida_alloc_max(&watcher_bits, KTALLY_MAX_CAPTURES - 1, GFP_KERNEL);
	if (watcher < 0)
		goto out_free;
	if (ktally_stream_init(&capture->stream, ring_size, create->watermark, create->req.flags))
		goto out_watcher;
	ktally_selection_init(&capture->selection, scope, watcher);
	ktally_ticker_init(&capture->ticker, on_tick);
	capture->memcg = get_mem_cgroup_from_mm(current->mm);
	return capture;

out_watcher:
	ida_free(&watcher_bits, watcher);
out_free:
	kfree(capture);
	return NULL;
}

struct ktally_capture *ktally_capture_create(const struct ktally_scope *scope,
					     const struct ktally_create *create, char *why)
{
	struct ktally_capture *capture;
	u32 ring_size;
	int err;

	if (create->ring_size > KTALLY_MAX_RING_SIZE)
		return ERR_PTR(ktally_refuse(why, ERANGE, "a ring can have at most %u MiB",
					     KTALLY_MAX_RING_SIZE / SZ_1M));
	ring_size = ktally_ring_round_size(create->ring_size);
	err = charge(scope->uid, ring_size, why);
	if (err)
		return ERR_PTR(err);
	capture = alloc_capture(scope, create, ring_size);
	if (!capture) {
		uncharge(scope->uid, ring_size);
		return ERR_PTR(ktally_refuse(why, ENOMEM, "there is no memory for a ring of %u KiB",
					     ring_size / SZ_1K));
	}
	mutex_lock(&ktally_lock);
	ktally_watch_add(capture);
	mutex_unlock(&ktally_lock);
	return capture;
}

void ktally_capture_destroy(struct ktally_capture *capture)
{
	mutex_lock(&ktally_lock);
	if (capture->state != KTALLY_STATE_STOPPED) {
		ktally_ticker_stop(&capture->ticker);
		ktally_watch_remove(capture);
	}
	ktally_selection_destroy(&capture->selection);
	mutex_unlock(&ktally_lock);

	ktally_ticker_destroy(&capture->ticker);
	ktally_ring_destroy(&capture->stream.ring);
	ida_free(&watcher_bits, capture->selection.watcher);
	mem_cgroup_put(capture->memcg);
	uncharge(capture->selection.scope.uid, capture->stream.ring.size);
	kfree(capture);
}
