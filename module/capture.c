// SPDX-License-Identifier: GPL-2.0
/* A capture's states, and what each move does. */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "backend.h"
#include "capture.h"
#include "sampler.h"
#include "service.h"
#include "tracer.h"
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

static bool write_sample(struct ktally_capture *capture, struct ktally_reading reading)
{
	return ktally_stream_sample(&capture->stream, reading,
				    atomic64_read(&capture->ticker.missed),
				    atomic64_read(&capture->ticker.throttled));
}

static bool write_reading(struct ktally_capture *capture, u64 now)
{
	bool gets_reports = capture->state == KTALLY_STATE_RUNNING;

	return write_sample(capture, (struct ktally_reading){
		.values = capture->selection.values,
		.columns = gets_reports ? &capture->selection.columns : NULL,
		.count = capture->selection.nr_values,
		.time = now,
	});
}

static bool tick_in_timer(struct ktally_capture *capture, u64 now, u32 lines)
{
	struct ktally_selection *selection = &capture->selection;
	bool fits;

	rcu_read_lock();
	fits = ktally_plan_update(selection, now, lines);
	if (fits)
		write_sample(capture, (struct ktally_reading){
			.terms = selection->plan.terms,
			.count = selection->plan.nr_terms,
			.time = now,
		});
	rcu_read_unlock();
	return fits;
}

bool ktally_capture_tick(struct ktally_ticker *ticker, u64 now, u32 lines)
{
	struct ktally_capture *capture = container_of(ticker, struct ktally_capture, ticker);

	if (lines)
		return !capture->stream.owes && tick_in_timer(capture, now, lines);
	ktally_stream_flush(&capture->stream);
	ktally_sample(&capture->selection, now);
	write_reading(capture, now);
	return true;
}

static void begin_column(struct ktally_capture *capture, struct ktally_column *column, u64 now)
{
	if (column->first_time)
		return;
	ktally_sample_first(column, now);
	ktally_stream_announce(&capture->stream, column);
}

static void begin_columns(struct ktally_capture *capture, u64 now)
{
	for (u32 i = 0; i < capture->selection.nr_active; i++) {
		begin_column(capture, capture->selection.active[i], now);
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

/* The counters that are about to go get a last sample, which must reach the reader. */
static void sample_before_change(struct ktally_capture *capture, u64 now)
{
	ktally_stream_flush(&capture->stream);
	ktally_sample_everything(&capture->selection, now);
	if (!write_reading(capture, now) || ktally_stream_is_flight(&capture->stream))
		ktally_sample_keep_for_parting(&capture->selection);
}

static void reselect(struct ktally_capture *capture, enum ktally_pattern_set set,
		     struct ktally_patterns *patterns, u64 period_ns)
{
	u64 now = ktime_get_ns();

	sample_before_change(capture, now);
	if (period_ns != capture->selection.period_ns) {
		ktally_ticker_stop(&capture->ticker);
		ktally_stream_period(&capture->stream, now, period_ns);
		ktally_ticker_start(&capture->ticker, now, period_ns);
	}
	ktally_selection_replace(&capture->selection, set, patterns, period_ns);
	begin_columns(capture, now);
}

/* Takes over @patterns if it succeeds. A @period_ns of 0 keeps the period. */
int ktally_capture_select(struct ktally_capture *capture, enum ktally_pattern_set set,
			  struct ktally_patterns *patterns, u64 period_ns, char *why)
{
	int err;

	period_ns = period_ns ?: capture->selection.period_ns;
	err = check_move(capture, SELECT, why) ?: check_period(period_ns, why);
	if (err)
		return err;

	ktally_ticker_hold(&capture->ticker);
	err = ktally_selection_prepare(&capture->selection, set, patterns, why);
	if (!err) {
		if (capture->state == KTALLY_STATE_RUNNING)
			reselect(capture, set, patterns, period_ns);
		else
			ktally_selection_replace(&capture->selection, set, patterns, period_ns);
		make_move(capture, SELECT);
	}
	ktally_ticker_release(&capture->ticker);
	ktally_backends_update();
	return err;
}

int ktally_capture_start(struct ktally_capture *capture, char *why)
{
	int err = ktally_service_check(why) ?: check_move(capture, START, why);
	u64 period_ns = capture->selection.period_ns, now;

	if (err)
		return err;
	ktally_tracers_before_start(capture);
	now = ktime_get_ns();
	capture->started_at = now;
	ktally_stream_start(&capture->stream, now, period_ns);
	begin_columns(capture, now);
	ktally_sample_first_values(&capture->selection);
	write_reading(capture, now);
	make_move(capture, START);
	ktally_watch_run(capture);
	/* From the present, so that the time spent above misses no tick. */
	ktally_ticker_start(&capture->ticker, ktime_get_ns(), period_ns);
	return 0;
}

/* Stop a live capture in any state. One that never started gets an empty stream. */
void ktally_capture_end(struct ktally_capture *capture, enum ktally_stop_reason reason)
{
	struct ktally_selection *selection = &capture->selection;
	bool running = capture->state == KTALLY_STATE_RUNNING;
	struct ktally_stream *stream = &capture->stream;
	struct ktally_reading last = {};

	ktally_ticker_stop(&capture->ticker);
	if (running) {
		ktally_tracers_before_stop(capture);
		ktally_jobs_before_stop(capture);
	} else {
		ktally_stream_start(stream, ktime_get_ns(), selection->period_ns);
	}
	ktally_stream_close(stream, atomic64_read(&capture->ticker.missed),
			    atomic64_read(&capture->ticker.throttled));
	last.time = ktime_get_ns();
	if (running) {
		ktally_sample_everything(selection, last.time);
		last.values = selection->values;
		last.count = selection->nr_values;
	}
	if (ktally_stream_is_flight(stream) &&
	    selection->period_ns != stream->start.period_ns)
		ktally_stream_period(stream, last.time, selection->period_ns);
	ktally_watch_remove(capture);
	ktally_stream_stop(stream, last, reason);
	/* Pairs with the acquire in poll(): what the stream owes is settled before the state. */
	smp_store_release(&capture->state, KTALLY_STATE_STOPPED);
	wake_up_interruptible_poll(&stream->ring.wait, EPOLLIN | EPOLLRDNORM | EPOLLHUP);
}

/* Lets go of ktally_lock at times, while it collects the spans. */
int ktally_capture_stop(struct ktally_capture *capture, char *why)
{
	int err = check_move(capture, STOP, why);

	if (capture->state == KTALLY_STATE_RUNNING)
		ktally_tracers_flush(capture);
	if (!err && capture->state == KTALLY_STATE_RUNNING)
		ktally_capture_end(capture, KTALLY_STOP_REQUESTED);
	return err;
}

static bool is_new(struct ktally_capture *capture, u64 key, struct pid *pid)
{
	struct mem_cgroup *old_memcg = set_active_memcg(capture->memcg);
	bool new = ktally_seen_add(&capture->seen, capture->selection.scope.uid, key, pid);

	set_active_memcg(old_memcg);
	return new;
}

void ktally_capture_count_task(struct ktally_capture *capture, enum ktally_counted what,
			       struct pid *pid)
{
	struct ktally_stream *stream = &capture->stream;
	u64 *const causes[] = {
		[KTALLY_PROCESS_LEFT_OUT] = &stream->causes.processes_left_out,
		[KTALLY_THREAD_LEFT_OUT] = &stream->causes.threads_left_out,
		[KTALLY_NAMES_LEFT_OUT] = &stream->causes.names_left_out,
	};

	if (!is_new(capture, what, pid))
		return;
	if (what == KTALLY_PROCESS_CONNECTED)
		stream->processes++;
	else
		ktally_stream_lose(stream, &stream->loss.left_out, causes[what], 1);
}

void ktally_capture_leave_out_counter(struct ktally_capture *capture, const char *key)
{
	struct ktally_stream *stream = &capture->stream;

	if (is_new(capture, siphash(key, strlen(key), &capture->seen.secret), NULL))
		ktally_stream_lose(stream, &stream->loss.left_out,
				   &stream->causes.counters_left_out, 1);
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
			ktally_capture_leave_out_counter(capture, instance->key);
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
	raw_spin_lock_irq(&capture->stream.lock);
	status->loss = capture->stream.loss;
	status->loss.overwritten = capture->stream.ring.overwritten;
	status->samples = capture->stream.samples;
	raw_spin_unlock_irq(&capture->stream.lock);

	status->loss.throttled = atomic64_read(&capture->ticker.throttled);
	status->loss.missed = atomic64_read(&capture->ticker.missed);
	status->period_ns = capture->selection.period_ns;
	status->busy_ns = atomic64_read(&capture->ticker.busy_ns);
	status->state = capture->state;
	status->flags = capture->stream.start.head.flags;
	status->nr_counters = capture->selection.nr_active;
	ktally_ring_describe(&capture->stream.ring, status);
}

/* The parts of a description. A key's definitions come in the order in which they were made. */
enum part { START_RECORD, PRUNED, COLUMNS, OBJECTS, FORGOTTEN, NR_PARTS };

static size_t describe_column(struct ktally_capture *capture, u32 *next, void *record)
{
	struct ktally_column *column;
	unsigned long id;

	xa_for_each_start(&capture->selection.columns, id, column, *next) {
		if (!column->first_time)
			continue;
		*next = id + 1;
		return ktally_instance_encode(column->view.instance,
					      column->first_time + capture->stream.time_offset,
					      &column->first, record);
	}
	return 0;
}

static size_t describe_part(struct ktally_capture *capture, enum part part, u32 *next, void *record)
{
	switch (part) {
	case START_RECORD:
		if ((*next)++)
			return 0;
		memcpy(record, &capture->stream.start, sizeof(capture->stream.start));
		return capture->stream.start.head.size;
	case PRUNED:
		return ktally_flight_describe(capture, KTALLY_KEPT_PRUNED, next, record);
	case COLUMNS:
		return describe_column(capture, next, record);
	case OBJECTS:
		return ktally_flight_describe(capture, KTALLY_KEPT_OBJECTS, next, record);
	default:
		return ktally_flight_describe(capture, KTALLY_KEPT_FORGOTTEN, next, record);
	}
}

/* A position is a part in the high half, and a place within it in the low. */
size_t ktally_capture_describe(struct ktally_capture *capture, u64 *next, void *record)
{
	u32 place = lower_32_bits(*next);

	lockdep_assert_held(&ktally_lock);
	for (u32 part = upper_32_bits(*next); part < NR_PARTS; part++, place = 0) {
		size_t size = describe_part(capture, part, &place, record);

		if (size) {
			*next = (u64)part << 32 | place;
			return size;
		}
	}
	return 0;
}
