/* SPDX-License-Identifier: GPL-2.0 */
/* A capture whose records are passed on as they come. */
#ifndef CLI_ARMNN_STREAMLINE_LIVE_CAPTURE_H
#define CLI_ARMNN_STREAMLINE_LIVE_CAPTURE_H

#include <ktally/capture.h>

#include "capture/notes.h"

/* It starts as zeros but for @take, and can be started again after it has stopped. */
struct live_capture {
	void (*take)(struct live_capture *live, const struct ktally_record *record);
	struct ktally_reader *reader;	/* NULL unless it runs */
	int capture;
	struct ktally_losses loss;
};

/*
 * Starts the capture with these KTALLY_CAPTURE_* flags, or changes the selection of one
 * that runs. Returns false after saying why it failed.
 */
bool live_capture_select(struct live_capture *live, int device, uint32_t flags,
			 struct ktally_selection *selection);

/* False while the service is disabled. */
bool live_capture_may_start(int device);

/* These do nothing unless it runs. Draining returns whether records are left. */
bool live_capture_drain(struct live_capture *live);
void live_capture_stop(struct live_capture *live);

#endif /* CLI_ARMNN_STREAMLINE_LIVE_CAPTURE_H */
