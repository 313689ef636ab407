// SPDX-License-Identifier: GPL-2.0
/* A capture's records: what goes into the ring, and in which order. */
#include <linux/cred.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "clock.h"
#include "stream.h"

#define RECORD_HEAD(record, record_type, when) \
	{ .size = sizeof(record), .type = (record_type), .time = (when) }

int ktally_stream_init(struct ktally_stream *stream, u32 ring_size,
		       const struct ktally_create *create, const struct ktally_scope *scope)
{
	raw_spin_lock_init(&stream->lock);
	INIT_LIST_HEAD(&stream->unannounced);
	stream->start.head.flags = create->req.flags;
	stream->start.visibility = scope->privileged ? KTALLY_SEES_ALL_USERS : KTALLY_SEES_ONE_USER;
	stream->start.uid = from_kuid_munged(current_user_ns(), scope->uid);
	stream->time_offset = scope->time_offset;
	return ktally_ring_init(&stream->ring, ring_size, create->watermark,
				create->req.flags & KTALLY_CAPTURE_FLIGHT);
}

/* @record is reserved room, filled in. It may be smaller than was asked for. */
void ktally_stream_commit(struct ktally_stream *stream, struct ktally_record *record)
{
	lockdep_assert_held(&stream->lock);
	record->time += stream->time_offset;
	ktally_ring_commit(&stream->ring, record->size);
}

static bool put(struct ktally_stream *stream, const void *record, u32 size)
{
	void *room = ktally_ring_reserve(&stream->ring, size);

	if (room)
		ktally_stream_commit(stream, memcpy(room, record, size));
	return room;
}

static bool put_loss(struct ktally_stream *stream, u64 time, bool last)
{
	const struct ktally_loss *loss = &stream->loss;
	u64 gaps = loss->missed + loss->lost + loss->left_out + loss->lost_reports +
		   loss->lost_jobs + loss->lost_spans + stream->causes.suspends;
	struct ktally_record_loss *record;

	/* A flight recorder overwrites on every tick, and says so only at the end. */
	if (last)
		gaps += stream->ring.oldest;
	if (gaps == stream->loss_written)
		return true;
	record = ktally_ring_reserve(&stream->ring, sizeof(*record));
	if (!record)
		return false;
	*record = (struct ktally_record_loss){
		.head = RECORD_HEAD(*record, KTALLY_RECORD_LOSS, time),
		.loss = *loss,
		.causes = stream->causes,
	};
	record->loss.overwritten = stream->ring.overwritten;
	record->causes.spans_overwritten = stream->ring.spans_overwritten;
	ktally_stream_commit(stream, &record->head);
	stream->loss_written = gaps;
	return true;
}

/* Room for a record of @time that may be lost, or NULL. */
void *ktally_stream_reserve(struct ktally_stream *stream, u32 size, u64 time)
{
	lockdep_assert_held(&stream->lock);
	if (!stream->open || !put_loss(stream, time, false))
		return NULL;
	return ktally_ring_reserve(&stream->ring, size);
}

/* @total is in the stream's loss, and @cause in its causes. */
void ktally_stream_lose(struct ktally_stream *stream, u64 *total, u64 *cause, u64 count)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&stream->lock, flags);
	*total += count;
	*cause += count;
	raw_spin_unlock_irqrestore(&stream->lock, flags);
}

/* If the system has slept since the last call, count that and mark the place. */
void ktally_stream_note_suspend(struct ktally_stream *stream)
{
	u64 slept;

	raw_spin_lock_irq(&stream->lock);
	slept = ktally_clock_slept();
	if (slept != stream->slept) {
		stream->causes.suspends++;
		stream->causes.suspended_ns += slept - stream->slept;
		stream->slept = slept;
		put_loss(stream, ktime_get_ns(), false);
	}
	raw_spin_unlock_irq(&stream->lock);
}

/* A position has 64 bits, so a 32-bit machine needs the lock to read one. */
static u64 read_position(struct ktally_stream *stream, const u64 *position)
{
	u64 value;

	raw_spin_lock_irq(&stream->lock);
	value = *position;
	raw_spin_unlock_irq(&stream->lock);
	return value;
}

u64 ktally_stream_head(struct ktally_stream *stream)
{
	return read_position(stream, &stream->ring.head);
}

u64 ktally_stream_oldest(struct ktally_stream *stream)
{
	return read_position(stream, &stream->ring.oldest);
}

/* Reports are read under the stream's lock. So is this, or one could overtake it with more. */
static void read_again_if_reported(struct xarray *columns, struct ktally_value *value)
{
	const struct ktally_column *column = xa_load(columns, value->id);

	if (column->reported && column->selected)
		value->value = ktally_view_read(&column->view);
}

static void take_values(struct ktally_reading *reading, u32 count, struct ktally_value *values)
{
	reading->count -= count;
	if (reading->terms) {
		ktally_terms_read(reading->terms, count, values);
		reading->terms += count;
		return;
	}
	for (u32 i = 0; i < count; i++) {
		values[i] = *reading->values++;
		if (reading->columns)
			read_again_if_reported(reading->columns, &values[i]);
	}
}

/* Write one record of @reading, and leave the rest in it. */
static bool put_some_values(struct ktally_stream *stream, struct ktally_reading *reading)
{
	u32 count = min_t(u32, reading->count, KTALLY_VALUES_PER_RECORD);
	struct ktally_record_sample *record;
	u32 size = struct_size(record, values, count);

	if (!put_loss(stream, reading->time, !stream->open))
		return false;
	record = ktally_ring_reserve(&stream->ring, size);
	if (!record)
		return false;
	take_values(reading, count, record->values);
	record->head = (struct ktally_record){
		.size = size,
		.type = KTALLY_RECORD_SAMPLE,
		.flags = reading->count ? KTALLY_SAMPLE_MORE : 0,
		.time = reading->time,
	};
	ktally_stream_commit(stream, &record->head);
	stream->samples += !reading->count;
	return true;
}

/* Return false if the sample was lost, in whole or in part. */
bool ktally_stream_sample(struct ktally_stream *stream, struct ktally_reading reading,
			  u64 missed, u64 throttled)
{
	unsigned long flags;
	bool written;

	do {
		raw_spin_lock_irqsave(&stream->lock, flags);
		stream->loss.missed = missed;
		stream->loss.throttled = throttled;
		written = !stream->owes && put_some_values(stream, &reading);
		stream->loss.lost += !written;
		raw_spin_unlock_irqrestore(&stream->lock, flags);
	} while (written && reading.count);
	return written;
}

/* Write one record outside the ticks. If it fits, no later record has these ids. */
bool ktally_stream_last_values(struct ktally_stream *stream, struct xarray *columns,
			       const struct ktally_value *values, u32 count, u64 time)
{
	struct ktally_record_sample *record;
	u32 size = struct_size(record, values, count);

	raw_spin_lock_irq(&stream->lock);
	record = ktally_stream_reserve(stream, size, time);
	if (record) {
		record->head = (struct ktally_record){
			size, KTALLY_RECORD_SAMPLE, KTALLY_SAMPLE_REPORTED, time
		};
		for (u32 i = 0; i < count; i++) {
			struct ktally_column *column = xa_load(columns, values[i].id);

			record->values[i] = values[i];
			column->announced = false;
			column->finished = true;
		}
		ktally_stream_commit(stream, &record->head);
	}
	raw_spin_unlock_irq(&stream->lock);
	return record;
}

static bool put_definition(struct ktally_stream *stream, struct ktally_column *column)
{
	const struct ktally_instance *instance = column->view.instance;
	struct ktally_record_counter *record =
		ktally_ring_reserve(&stream->ring, ktally_instance_record_size(instance));

	if (!record)
		return false;
	ktally_instance_encode(instance, column->first_time, &column->first, record);
	ktally_stream_commit(stream, &record->head);
	column->announced = true;
	list_del_init(&column->unannounced);
	return true;
}

static bool put_and_forget(struct ktally_stream *stream, struct ktally_record *head,
			   const void *record)
{
	if (!put(stream, record, head->size))
		return false;
	head->size = 0;
	return true;
}

static bool put_some_of_last(struct ktally_stream *stream)
{
	if (!put_some_values(stream, &stream->last))
		return false;
	if (!stream->last.count)
		stream->last.time = 0;
	return true;
}

static bool owes(const struct ktally_stream *stream)
{
	return !list_empty(&stream->unannounced) || stream->period.head.size || stream->last.time ||
	       stream->stop.head.size;
}

static bool put_next_owed(struct ktally_stream *stream)
{
	if (!list_empty(&stream->unannounced))
		return put_definition(stream, list_first_entry(&stream->unannounced,
							       struct ktally_column, unannounced));
	if (stream->period.head.size)
		return put_and_forget(stream, &stream->period.head, &stream->period);
	if (stream->last.time)
		return put_some_of_last(stream);
	return put_and_forget(stream, &stream->stop.head, &stream->stop);
}

/* Write what is owed, as far as there is room. */
void ktally_stream_flush(struct ktally_stream *stream)
{
	bool room = true;

	while (room && owes(stream)) {
		raw_spin_lock_irq(&stream->lock);
		room = put_next_owed(stream);
		raw_spin_unlock_irq(&stream->lock);
		cond_resched();
	}
	WRITE_ONCE(stream->owes, !room);
}

/* A flight recorder would overwrite this and the definitions, so its reader asks by ioctl. */
void ktally_stream_start(struct ktally_stream *stream, u64 time, u64 period_ns)
{
	struct ktally_record_start *start = &stream->start;

	start->head.size = sizeof(*start);
	start->head.type = KTALLY_RECORD_START;
	start->head.time = time + stream->time_offset;
	start->realtime = ktime_mono_to_real(time);
	start->period_ns = period_ns;

	raw_spin_lock_irq(&stream->lock);
	stream->open = true;
	stream->slept = ktally_clock_slept();
	/* The ring is empty, so the reader's cursor has no say yet. */
	if (!ktally_stream_is_flight(stream)) {
		memcpy(stream->ring.data, start, sizeof(*start));
		ktally_ring_commit(&stream->ring, sizeof(*start));
	}
	raw_spin_unlock_irq(&stream->lock);
}

/* This and the next queue a record. The caller flushes before it lets go of the capture. */
void ktally_stream_announce(struct ktally_stream *stream, struct ktally_column *column)
{
	raw_spin_lock_irq(&stream->lock);
	if (ktally_stream_is_flight(stream))
		column->announced = true;
	else if (list_empty(&column->unannounced))
		list_add_tail(&column->unannounced, &stream->unannounced);
	raw_spin_unlock_irq(&stream->lock);
}

void ktally_stream_period(struct ktally_stream *stream, u64 time, u64 period_ns)
{
	stream->period = (struct ktally_record_period){
		.head = RECORD_HEAD(stream->period, KTALLY_RECORD_PERIOD, time),
		.period_ns = period_ns,
	};
}

/* From here on only what is owed goes in, so nothing is newer than the last sample. */
void ktally_stream_close(struct ktally_stream *stream, u64 missed, u64 throttled)
{
	/* Tasks are thawed before the module hears of a resume, so a stop can come first. */
	ktally_stream_note_suspend(stream);
	raw_spin_lock_irq(&stream->lock);
	stream->open = false;
	stream->loss.missed = missed;
	stream->loss.throttled = throttled;
	ktally_ring_stop_overwriting(&stream->ring);
	raw_spin_unlock_irq(&stream->lock);
}

/* The values of @last must stay as they are for as long as the stream lasts. */
void ktally_stream_stop(struct ktally_stream *stream, struct ktally_reading last,
			enum ktally_stop_reason reason)
{
	stream->last = last;
	stream->stop = (struct ktally_record_stop){
		.head = RECORD_HEAD(stream->stop, KTALLY_RECORD_STOP, last.time),
		.reason = reason,
		.processes = stream->processes,
	};
	ktally_stream_flush(stream);
}
