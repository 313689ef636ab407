// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "formats/gap.h"
#include "loss.h"

void gap_note_sample(struct gap_finder *finder, const struct replay *replay)
{
	if (!replay->reported)
		finder->whole_until = MAX(finder->whole_until, replay->time);
}

struct gap gap_take(struct gap_finder *finder, const struct replay *replay)
{
	struct gap gap = {
		.start = MAX(finder->whole_until, replay->start.head.time),
		.loss = replay->loss,
	};

	gap.end = MAX(gap.start, replay->time);
	loss_add(&gap.loss, &finder->counted, -1);
	*finder = (struct gap_finder){ gap.end, replay->loss };
	return gap;
}
