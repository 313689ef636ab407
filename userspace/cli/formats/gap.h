/* SPDX-License-Identifier: GPL-2.0 */
/* Places each loss in time. A loss record has only running totals, and comes after the loss. */
#ifndef CLI_FORMATS_GAP_H
#define CLI_FORMATS_GAP_H

#include "replay.h"

struct gap {
	uint64_t start;
	uint64_t end;
	struct ktally_loss loss;
};

/* Starts as zeros. */
struct gap_finder {
	uint64_t whole_until;
	struct ktally_loss counted;
};

/* For a visitor's sample(). */
void gap_note_sample(struct gap_finder *finder, const struct replay *replay);

/* For its loss(): what was lost since the last tick or gap. Gaps do not overlap. */
struct gap gap_take(struct gap_finder *finder, const struct replay *replay);

#endif /* CLI_FORMATS_GAP_H */
