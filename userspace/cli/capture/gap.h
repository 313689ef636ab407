/* SPDX-License-Identifier: GPL-2.0 */
/* Places each loss in time. A loss record has only running totals, and comes after the loss. */
#ifndef CLI_CAPTURE_GAP_H
#define CLI_CAPTURE_GAP_H

#include "capture/loss.h"

struct gap {
	uint64_t start;
	uint64_t end;
	struct ktally_losses loss;
};

/* Starts as zeros. */
struct gap_finder {
	uint64_t whole_until;
	struct ktally_losses counted;
};

/* For a listener's sample(). */
void gap_note_sample(struct gap_finder *finder, const struct ktally_capture_info *capture);

/*
 * For its loss(): what was lost since the last tick or gap. Gaps do not overlap. They leave out
 * what a flight recorder overwrote, whose place is before the capture's kept_from.
 */
struct gap gap_take(struct gap_finder *finder, const struct ktally_capture_info *capture);

/* Whether it lacks any data. One that does not is a suspend, or empty. */
bool gap_has_loss(const struct gap *gap);

#endif /* CLI_CAPTURE_GAP_H */
