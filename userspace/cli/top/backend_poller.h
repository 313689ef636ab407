/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Backends report polled and pushed counters only while a capture selects them,
 * and only a capture says when each value was read. This keeps one running.
 */
#ifndef CLI_TOP_BACKEND_POLLER_H
#define CLI_TOP_BACKEND_POLLER_H

#include <ktally/capture.h>

#include "directory/patterns.h"
#include "top/meter.h"

/**
 * struct backend_poller - starts as zeros
 * @reader: of the capture, or NULL while there is none
 * @capture: its descriptor
 * @trouble: why there is none, or why a backend refused; otherwise NULL
 */
struct backend_poller {
	struct ktally_reader *reader;
	int capture;
	char *trouble;
};

/* Does nothing while the capture runs. No patterns means every counter. */
void backend_poller_start(struct backend_poller *poller, int device,
			  const struct patterns *patterns, uint64_t interval_ns);
void backend_poller_stop(struct backend_poller *poller);

/* Gives the readings that have come to the meters of the reported counters. */
void backend_poller_collect(struct backend_poller *poller, const struct meters *totals);

static inline bool is_reported(const struct meter *meter)
{
	return meter->entry->flags & KTALLY_COUNTER_REPORTED;
}

#endif /* CLI_TOP_BACKEND_POLLER_H */
