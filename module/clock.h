/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CLOCK_H
#define KTALLY_CLOCK_H

#include "core.h"

#define KTALLY_CLOCK_SHIFT 24

/* The time between two readings of both clocks. Within it, one is linear in the other. */
struct ktally_interval {
	u64 end_cycles;
	u64 end_ns;
	u64 cycles;		/* its length */
	u64 ns_per_cycle;	/* shifted left by KTALLY_CLOCK_SHIFT */
};

void ktally_clock_init(void);
bool ktally_clock_has_cycles(void);

/* How long the system has been suspended since it booted. */
static inline u64 ktally_clock_slept(void)
{
	return ktime_mono_to_any(0, TK_OFFS_BOOT);
}

/* The rest need ktally_lock. Once the clocks have been read, earlier stamps can be converted. */
u64 ktally_clock_read(void);
struct ktally_interval ktally_clock_find(u64 stamp);

/* @interval is that of the stamp before. A false stamp gives a false time, and nothing worse. */
static inline u64 ktally_clock_convert(struct ktally_interval *interval, u64 stamp)
{
	if (unlikely(interval->end_cycles - stamp >= interval->cycles))
		*interval = ktally_clock_find(stamp);
	return interval->end_ns -
	       ((interval->end_cycles - stamp) * interval->ns_per_cycle >> KTALLY_CLOCK_SHIFT);
}

#endif
