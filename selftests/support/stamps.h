/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the times that the module gives to events with the clock that the program read. */
#ifndef KTALLY_SELFTESTS_STAMPS_H
#define KTALLY_SELFTESTS_STAMPS_H

#include <sys/param.h>

#include "traced.h"

/* The clock just before an instant and just after it. */
struct stamp {
	uint64_t before, after;
};

static inline void stamp_every(uint64_t gap_ns, struct stamp *stamps, size_t count)
{
	for (struct stamp *stamp = stamps; stamp < stamps + count; stamp++) {
		stamp->before = now_ns();
		ktally_instant("test", "stamp");
		stamp->after = now_ns();
		while (now_ns() < stamp->before + gap_ns)
			;
	}
}

/* How far the recording's @nth event lies outside the readings around it. */
static inline uint64_t error_of(const struct recording *recording, const struct stamp *stamps,
				size_t nth)
{
	uint64_t time = nth_event(recording, nth)->value;

	return MAX(time, stamps[nth].after) - stamps[nth].after +
	       stamps[nth].before - MIN(time, stamps[nth].before);
}

#endif
