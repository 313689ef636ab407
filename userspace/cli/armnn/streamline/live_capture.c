// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "armnn/streamline/live_capture.h"
#include "util/message.h"

/* The ring may fill as fast as it drains, and commands must still get their turn. */
#define MAX_BATCH 4096

static void close_feed(struct feed *feed)
{
	/* Missed ticks and lost samples cost resolution, but no counts. */
	explain_lost_spans_and_jobs(&feed->loss, complain);
	feed->loss = (struct loss){};
	ktally_reader_free(feed->reader);
	feed->reader = NULL;
	close(feed->capture);
}

static int apply(int capture, struct ktally_selection *selection, bool start)
{
	if (ktally_capture_select(capture, selection))
		return -1;
	if (selection->refusal)
		complain("%s; its values will be stale", ktally_error());
	return start ? ktally_capture_start(capture) : 0;
}

bool feed_select(struct feed *feed, int device, uint32_t flags, struct ktally_selection *selection)
{
	bool start = !feed->reader;

	if (start) {
		feed->capture = ktally_capture_open(device, &(struct ktally_capture_options){
			.flags = flags
		});
		if (feed->capture >= 0)
			feed->reader = ktally_reader_from_capture(feed->capture);
	}
	if (feed->reader && !apply(feed->capture, selection, start))
		return true;
	complain("cannot capture what gatord asks for: %s", ktally_error());
	if (start && feed->capture >= 0)
		close_feed(feed);
	feed_stop(feed);
	return false;
}

bool feed_may_start(int device)
{
	struct ktally_info info;

	return !ktally_get_info(device, &info) && (info.state & KTALLY_INFO_ENABLED);
}

bool feed_drain(struct feed *feed)
{
	for (int taken = 0; feed->reader && taken < MAX_BATCH; taken++) {
		const struct ktally_record *record;
		int result = ktally_reader_next(feed->reader, &record);

		if (result < 0 && errno == EAGAIN)
			return false;
		if (result < 0)
			complain("%s", ktally_error());
		if (result > 0 && record->type == KTALLY_RECORD_LOSS)
			feed->loss = loss_from_record(record);
		if (result <= 0)
			close_feed(feed);
		else if (record->type == KTALLY_RECORD_STOP)
			explain_stop(((const struct ktally_record_stop *)record)->reason, complain);
		else
			feed->take(feed, record);
	}
	return feed->reader;
}

void feed_stop(struct feed *feed)
{
	if (feed->reader)
		ktally_capture_stop(feed->capture);
	while (feed_drain(feed))
		;
	if (feed->reader)
		close_feed(feed);
}
