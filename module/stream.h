/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_STREAM_H
#define KTALLY_STREAM_H

#include "ring.h"
#include "selection.h"

/*
 * Writes a capture's records in order. A periodic sample that finds no room is
 * lost. Any other record is owed, and goes out when the reader has made room.
 * Belongs to the capture's timer, or to whoever holds the capture.
 */
struct ktally_stream {
	struct ktally_ring ring;
	u64 samples;
	struct ktally_loss loss;
	u64 loss_written;		/* the sum of the gaps that the reader has been told of */
	bool owes;			/* poll() reads it without a lock */

	struct list_head unannounced;
	struct ktally_record_start start;
	struct ktally_record_period period;	/* owed while its size is not 0 */
	struct ktally_record_stop stop;		/* likewise */
	struct ktally_reading {
		const struct ktally_value *values;
		u32 count;
		u64 time;
	} last;					/* the last sample; owed while its time is not 0 */
};

int ktally_stream_init(struct ktally_stream *stream, u32 ring_size, u32 watermark, u32 flags);
void ktally_stream_start(struct ktally_stream *stream, u64 time, u64 period_ns);
void ktally_stream_announce(struct ktally_stream *stream, struct ktally_column *column);
void ktally_stream_period(struct ktally_stream *stream, u64 time, u64 period_ns);
bool ktally_stream_sample(struct ktally_stream *stream, struct ktally_reading reading);
void ktally_stream_stop(struct ktally_stream *stream, struct ktally_reading last,
			enum ktally_stop_reason reason);
void ktally_stream_flush(struct ktally_stream *stream);

#endif
