/* SPDX-License-Identifier: GPL-2.0 */
/* Gives things that overlap in time separate lanes. */
#ifndef CLI_CAPTURE_LANES_H
#define CLI_CAPTURE_LANES_H

#include <stddef.h>
#include <stdint.h>

/* It starts as zeros. */
struct lanes {
	uint64_t *ends;		/* when each lane becomes free */
	size_t count;		/* how many there are */
	size_t next_spare;	/* which of the higher lanes is tried next */
};

/* Returns a lane in which everything so far ends by @begin; a new one if need be. */
size_t lanes_place(struct lanes *lanes, uint64_t begin, uint64_t end);

#endif /* CLI_CAPTURE_LANES_H */
