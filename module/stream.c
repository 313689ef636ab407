// SPDX-License-Identifier: GPL-2.0
/* A capture's records: what goes into the ring, and in which order. */
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "stream.h"

#define VALUES_PER_RECORD \
	((KTALLY_MAX_RECORD_SIZE - sizeof(struct ktally_record)) / sizeof(struct ktally_value))

#define RECORD_HEAD(record, record_type, when) \
	{ .size = sizeof(record), .type = (record_type), .time = (when) }

int ktally_stream_init(struct ktally_stream *stream, u32 ring_size, u32 watermark, u32 flags)
{
	INIT_LIST_HEAD(&stream->unannounced);
	stream->start.head.flags = flags;
	return ktally_ring_init(&stream->ring, ring_size, watermark, flags & KTALLY_CAPTURE_FLIGHT);
}

static bool put(struct ktally_stream *stream, const void *record, u32 size)
{
	void *room = ktally_ring_reserve(&stream->ring, size);

	if (!room)
		return false;
	memcpy(room, record, size);
	ktally_ring_commit(&stream->ring, size);
	return true;
}

static bool put_loss(struct ktally_stream *stream, u64 time, bool last)
{
	struct ktally_record_loss record;
	u64 gaps = stream->loss.missed + stream->loss.lost + stream->loss.left_out;

	/* A flight recorder overwrites on every tick, and says so only at the end. */
	if (last)
		gaps += stream->ring.overwritten;
	if (gaps == stream->loss_written)
		return true;
	record = (struct ktally_record_loss){
		.head = RECORD_HEAD(record, KTALLY_RECORD_LOSS, time),
		.loss = stream->loss,
	};
	record.loss.overwritten = stream->ring.overwritten;
	if (!put(stream, &record, sizeof(record)))
		return false;
	stream->loss_written = gaps;
	return true;
}

/* Write as much of @reading as fits, and leave the rest in it. */
static bool put_values(struct ktally_stream *stream, struct ktally_reading *reading)
{
	do {
		u32 count = min_t(u32, reading->count, VALUES_PER_RECORD);
		struct ktally_record_sample *record;
		u32 size = struct_size(record, values, count);

		record = ktally_ring_reserve(&stream->ring, size);
		if (!record)
			return false;
		reading->count -= count;
		record->head = (struct ktally_record){
			.size = size,
			.type = KTALLY_RECORD_SAMPLE,
			.flags = reading->count ? KTALLY_SAMPLE_MORE : 0,
			.time = reading->time,
		};
		for (u32 i = 0; i < count; i++)
			record->values[i] = *reading->values++;
		ktally_ring_commit(&stream->ring, size);
	} while (reading->count);
	stream->samples++;
	return true;
}

/* Return false if the sample was lost, in whole or in part. Legal in the timer. */
bool ktally_stream_sample(struct ktally_stream *stream, struct ktally_reading reading)
{
	if (!stream->owes && put_loss(stream, reading.time, false) && put_values(stream, &reading))
		return true;
	stream->loss.lost++;
	return false;
}

static bool put_definitions(struct ktally_stream *stream)
{
	struct ktally_column *column, *next;

	list_for_each_entry_safe(column, next, &stream->unannounced, unannounced) {
		u32 size = ktally_instance_record_size(column->instance);
		void *room = ktally_ring_reserve(&stream->ring, size);

		if (!room)
			return false;
		ktally_instance_encode(column->instance, column->first_time, column->first_value,
				       room);
		ktally_ring_commit(&stream->ring, size);
		list_del_init(&column->unannounced);
		cond_resched();
	}
	return true;
}

static bool put_if_owed(struct ktally_stream *stream, struct ktally_record *head,
			const void *record)
{
	if (head->size && !put(stream, record, head->size))
		return false;
	head->size = 0;
	return true;
}

static bool put_last_sample(struct ktally_stream *stream)
{
	if (!stream->last.time)
		return true;
	if (!put_loss(stream, stream->last.time, true) || !put_values(stream, &stream->last))
		return false;
	stream->last.time = 0;
	return true;
}

/* Write what is owed, as far as there is room. */
void ktally_stream_flush(struct ktally_stream *stream)
{
	bool done = put_definitions(stream) &&
		    put_if_owed(stream, &stream->period.head, &stream->period) &&
		    put_last_sample(stream) &&
		    put_if_owed(stream, &stream->stop.head, &stream->stop);

	WRITE_ONCE(stream->owes, !done);
}

/* A flight recorder would overwrite these, so its reader asks for them by ioctl. */
static bool carries_descriptions(const struct ktally_stream *stream)
{
	return !(stream->start.head.flags & KTALLY_CAPTURE_FLIGHT);
}

void ktally_stream_start(struct ktally_stream *stream, u64 time, u64 period_ns)
{
	struct ktally_record_start *start = &stream->start;

	start->head.size = sizeof(*start);
	start->head.type = KTALLY_RECORD_START;
	start->head.time = time;
	start->realtime = ktime_mono_to_real(time);
	start->period_ns = period_ns;
	/* The ring is empty, so the reader's cursor has no say yet. */
	if (carries_descriptions(stream)) {
		memcpy(stream->ring.data, start, sizeof(*start));
		ktally_ring_commit(&stream->ring, sizeof(*start));
	}
}

/* This and the next queue a record. The caller flushes before it lets go of the capture. */
void ktally_stream_announce(struct ktally_stream *stream, struct ktally_column *column)
{
	if (carries_descriptions(stream) && list_empty(&column->unannounced))
		list_add_tail(&column->unannounced, &stream->unannounced);
}

void ktally_stream_period(struct ktally_stream *stream, u64 time, u64 period_ns)
{
	stream->period = (struct ktally_record_period){
		.head = RECORD_HEAD(stream->period, KTALLY_RECORD_PERIOD, time),
		.period_ns = period_ns,
	};
}

/* The values of @last must stay as they are for as long as the stream lasts. */
void ktally_stream_stop(struct ktally_stream *stream, struct ktally_reading last,
			enum ktally_stop_reason reason)
{
	stream->last = last;
	stream->stop = (struct ktally_record_stop){
		.head = RECORD_HEAD(stream->stop, KTALLY_RECORD_STOP, last.time),
		.reason = reason,
	};
	ktally_ring_stop_overwriting(&stream->ring);
	ktally_stream_flush(stream);
}
