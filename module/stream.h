/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_STREAM_H
#define KTALLY_STREAM_H

#include "ring.h"
#include "selection.h"

#define KTALLY_VALUES_PER_RECORD \
	((KTALLY_MAX_RECORD_SIZE - sizeof(struct ktally_record)) / sizeof(struct ktally_value))

struct ktally_reading {
	const struct ktally_value *values;
	struct xarray *columns;			/* theirs, if reports can arrive meanwhile */
	const struct ktally_term *terms;	/* in place of those: read straight into the ring */
	u32 count;
	u64 time;
};

/*
 * Writes a capture's records in order. A sample, a report, a job or a run of events
 * that finds no room is lost, and counted. The other records are owed, and go out
 * when the reader has made room. Times go in as the kernel's and come out as the reader's.
 */
struct ktally_stream {
	raw_spinlock_t lock;		/* guards these, for one record at a time */
	struct ktally_ring ring;
	u64 samples;
	struct ktally_loss loss;
	struct ktally_loss_causes causes;
	u64 loss_written;		/* the sum of the gaps that the reader has been told of */
	u64 slept;			/* ktally_clock_slept() when it was last counted */
	bool open;			/* between the start and the last sample */

	/* These belong to the capture's timer, or to whoever holds the capture. */
	bool owes;			/* poll() reads it without a lock */
	s64 time_offset;
	u32 processes;			/* for the stop record; under ktally_lock */
	struct list_head unannounced;
	struct ktally_record_start start;
	struct ktally_record_period period;	/* owed while its size is not 0 */
	struct ktally_record_stop stop;		/* likewise */
	struct ktally_reading last;		/* the last sample; owed while its time is not 0 */
};

static inline bool ktally_stream_has(const struct ktally_stream *stream, u32 capture_flag)
{
	return stream->start.head.flags & capture_flag;
}

static inline bool ktally_stream_is_flight(const struct ktally_stream *stream)
{
	return ktally_stream_has(stream, KTALLY_CAPTURE_FLIGHT);
}

/* Events, objects, jobs and users' reports leave the last eighth of the ring to the ticks. */
static inline bool ktally_stream_is_crowded(const struct ktally_stream *stream)
{
	return !stream->ring.overwriting &&
	       ktally_ring_fill(&stream->ring) > stream->ring.size / 8 * 7;
}

int ktally_stream_init(struct ktally_stream *stream, u32 ring_size,
		       const struct ktally_create *create, const struct ktally_scope *scope);

/* For the timer and for holders. */
bool ktally_stream_sample(struct ktally_stream *stream, struct ktally_reading reading,
			  u64 missed, u64 throttled);

/* For holders. */
void ktally_stream_start(struct ktally_stream *stream, u64 time, u64 period_ns);
void ktally_stream_announce(struct ktally_stream *stream, struct ktally_column *column);
bool ktally_stream_last_values(struct ktally_stream *stream, struct xarray *columns,
			       const struct ktally_value *values, u32 count, u64 time);
void ktally_stream_period(struct ktally_stream *stream, u64 time, u64 period_ns);
void ktally_stream_close(struct ktally_stream *stream, u64 missed, u64 throttled);
void ktally_stream_stop(struct ktally_stream *stream, struct ktally_reading last,
			enum ktally_stop_reason reason);
void ktally_stream_flush(struct ktally_stream *stream);

/* For any task. */
void ktally_stream_note_suspend(struct ktally_stream *stream);
u64 ktally_stream_head(struct ktally_stream *stream);
u64 ktally_stream_oldest(struct ktally_stream *stream);

/* For anyone, in any context but NMI. The first two need the stream's lock. */
void *ktally_stream_reserve(struct ktally_stream *stream, u32 size, u64 time);
void ktally_stream_commit(struct ktally_stream *stream, struct ktally_record *record);
void ktally_stream_lose(struct ktally_stream *stream, u64 *total, u64 *cause, u64 count);

#endif
