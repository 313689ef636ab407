/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CLOCK_H
#define KTALLY_CLOCK_H

#include "core.h"

#define KTALLY_CLOCK_SHIFT 24

/* One moment on both clocks, and the rate between them. */
struct ktally_clock {
	u64 ns;
	u64 cycles;
	u64 ns_per_cycle;	/* shifted left by KTALLY_CLOCK_SHIFT */
};

void ktally_clock_init(void);
bool ktally_clock_has_cycles(void);
struct ktally_clock ktally_clock_now(void);

/* For a stamp from the last few minutes. A false one gives a false time, and nothing worse. */
static inline u64 ktally_clock_convert(const struct ktally_clock *now, u64 cycles)
{
	u64 age = max_t(s64, now->cycles - cycles, 0);

	return now->ns - (age * now->ns_per_cycle >> KTALLY_CLOCK_SHIFT);
}

#endif
