// SPDX-License-Identifier: GPL-2.0
/* From the cycle counter that processes read to CLOCK_MONOTONIC. */
#include <linux/math64.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>

#include "clock.h"

/* The rate is taken over the last second or two, so that it follows NTP. */
#define BASELINE_NS	NSEC_PER_SEC
#define MIN_BASELINE_NS	(20 * NSEC_PER_MSEC)

/* Under ktally_lock. */
static struct ktally_clock older, newer;
static u64 ns_per_cycle;
static ktime_t slept;

/* Only a counter that runs at one rate, and alike on every CPU, will do. */
bool ktally_clock_has_cycles(void)
{
#ifdef CONFIG_X86_64
	return boot_cpu_has(X86_FEATURE_CONSTANT_TSC) && boot_cpu_has(X86_FEATURE_NONSTOP_TSC) &&
	       !check_tsc_unstable();
#else
	return IS_ENABLED(CONFIG_ARM64);
#endif
}

/* The tightest of a few tries, since a virtual CPU can be paused even with interrupts off. */
static struct ktally_clock read_both(void)
{
	struct ktally_clock best = {};
	u64 best_width = U64_MAX;

	for (int try = 0; try < 3; try++) {
		u64 before = get_cycles(), ns = ktime_get_ns(), width = get_cycles() - before;

		if (width <= best_width) {
			best = (struct ktally_clock){ .ns = ns, .cycles = before + width / 2 };
			best_width = width;
		}
	}
	return best;
}

void ktally_clock_init(void)
{
	slept = ktime_mono_to_any(0, TK_OFFS_BOOT);
	older = read_both();
	newer = older;
}

struct ktally_clock ktally_clock_now(void)
{
	struct ktally_clock now;
	u64 ns, cycles;

	lockdep_assert_held(&ktally_lock);
	/* Across a suspend, one clock ran and the other did not. */
	if (slept != ktime_mono_to_any(0, TK_OFFS_BOOT))
		ktally_clock_init();
	now = read_both();
	ns = now.ns - older.ns;
	cycles = now.cycles - older.cycles;
	for (; ns >> (63 - KTALLY_CLOCK_SHIFT); ns /= 2)
		cycles /= 2;
	if (cycles && (ns >= MIN_BASELINE_NS || !ns_per_cycle))
		ns_per_cycle = div64_u64(ns << KTALLY_CLOCK_SHIFT, cycles);
	/* After an idle spell, the old readings say little of today's rate. */
	if (now.ns - newer.ns > BASELINE_NS) {
		older = now.ns - newer.ns > 2 * BASELINE_NS ? now : newer;
		newer = now;
	}
	now.ns_per_cycle = ns_per_cycle;
	return now;
}
