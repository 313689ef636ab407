// SPDX-License-Identifier: GPL-2.0
/* Cycle stamps while NTP changes the rate of the clock, as chrony does by up to a twelfth. */
#include <sys/timex.h>

#include "prefault.h"
#include "stamps.h"

#define NOMINAL_TICK	10000
#define SLEW		833
#define GAP_NS		(500 * US)
#define NR_STAMPS	600
#define CHANGE_AT	100
/* The stamps between two drains, with room for a late worker. */
#define NR_AROUND	100

static void set_tick(long tick)
{
	MUST(adjtimex(&(struct timex){ .modes = ADJ_TICK, .tick = tick }) >= 0);
}

FIXTURE(clock) {
};

FIXTURE_VARIANT(clock) {
	long tick;
};

FIXTURE_VARIANT_ADD(clock, faster) { NOMINAL_TICK + SLEW };
FIXTURE_VARIANT_ADD(clock, slower) { NOMINAL_TICK - SLEW };

FIXTURE_SETUP(clock)
{
}

FIXTURE_TEARDOWN(clock)
{
	set_tick(NOMINAL_TICK);
}

TEST_F(clock, harms_only_the_spans_around_the_change_and_by_no_more_than_the_slew)
{
	static struct stamp stamps[NR_STAMPS];
	struct recording capture;
	unsigned int harmed = 0;
	uint64_t worst = 0;

	start_tracing(&capture, open_fresh());
	stamp_every(GAP_NS, stamps, CHANGE_AT);
	set_tick(variant->tick);
	stamp_every(GAP_NS, stamps + CHANGE_AT, NR_STAMPS - CHANGE_AT);
	finish(&capture);

	/* The first instant also connects, so its readings are far apart. */
	for (size_t i = 2; i < NR_STAMPS; i++) {
		int64_t gap = nth_event(&capture, i)->value - nth_event(&capture, i - 1)->value;
		int64_t least = stamps[i].before - stamps[i - 1].after;
		int64_t most = stamps[i].after - stamps[i - 1].before;

		worst = MAX((int64_t)worst, MAX(least - gap, gap - most) * 1000 / most);
		harmed += error_of(&capture, stamps, i) > US;
	}
	TH_LOG("%u stamps are off, and a duration by %llu per mille at worst", harmed,
	       (unsigned long long)worst);
	EXPECT_LE(harmed, NR_AROUND);
	EXPECT_LE(worst, 1000 * SLEW / (NOMINAL_TICK - SLEW) + 1);
}

TEST_HARNESS_MAIN
