/* SPDX-License-Identifier: GPL-2.0 */
/* Places each loss in time. A loss record has only running totals, and comes after the loss. */
#ifndef CLI_CAPTURE_GAP_H
#define CLI_CAPTURE_GAP_H

#include "capture/replay.h"

struct gap {
	uint64_t start;
	uint64_t end;
	struct loss loss;
};

/* Starts as zeros. */
struct gap_finder {
	uint64_t whole_until;
	struct loss counted;
};

/* For a visitor's sample(). */
void gap_note_sample(struct gap_finder *finder, const struct replay *replay);

/*
 * For its loss(): what was lost since the last tick or gap. Gaps do not overlap. They leave out
 * what a flight recorder overwrote, whose place is before the replay's kept_from.
 */
struct gap gap_take(struct gap_finder *finder, const struct replay *replay);

/* Whether it lacks any data. One that does not is a suspend, or empty. */
bool gap_has_loss(const struct gap *gap);

#endif /* CLI_CAPTURE_GAP_H */
