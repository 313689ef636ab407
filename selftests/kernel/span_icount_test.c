// SPDX-License-Identifier: GPL-2.0
/* Stamps from the cycle counter, against the clock. Under --icount both are exact. */
#include <sys/param.h>

#include "files.h"
#include "prefault.h"
#include "traced.h"

#define ROUNDS 300

TEST(stamps_are_within_2us_of_the_clock_and_never_fall)
{
	static uint64_t before[ROUNDS], after[ROUNDS];
	struct ktally_trace layout = { .req = { sizeof(layout), KTALLY_TRACE_CYCLES } };
	struct recording capture;
	int fd = open_fresh(), round = 0, tight = 0;
	int64_t worst = 0;

	if (sizeof(long) == 4)
		SKIP(return, "a 32-bit program stamps with the clock itself");
	ASSERT_EQ(0, syscall(SYS_ioctl, fd, KTALLY_IOC_TRACE, &layout));
	ASSERT_EQ(1, layout.cycles);
	start_tracing(&capture, fd);
	for (int i = 0; i < ROUNDS; i++) {
		move_to_cpu(i % 2);
		usleep(i % 50 ? 1000 : 700000);
		before[i] = now_ns();
		{
			KTALLY_SPAN("app", "probe");
		}
		after[i] = now_ns();
	}
	finish(&capture);
	ASSERT_EQ(2 * ROUNDS, census_of(&capture).events);

	for (size_t i = 0; i < capture.nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(&capture, i, KTALLY_RECORD_EVENTS);

		for (size_t n = 0; record && n < nr_events_in(record); n++) {
			uint64_t time = record->events[n].value;

			worst = MAX(worst, MAX((int64_t)(before[round] - time),
					       (int64_t)(time - after[round])));
			if (record->events[n].type == KTALLY_EVENT_END) {
				tight += after[round] - before[round] < 500;
				round++;
			}
		}
	}
	TH_LOG("at worst %lld ns outside its two clock readings", (long long)worst);
	EXPECT_LT(worst, 1500);
	/* Readings far apart would let any stamp pass. */
	EXPECT_GT(tight, ROUNDS * 9 / 10);
}

/* With one CPU, and a real-time priority, the thread leaves the module's worker no time at all. */
TEST(a_thread_that_outruns_the_worker_drains_its_own_ring)
{
	struct recording capture;

	set_cpu1_online(false);
	EXPECT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	start_tracing(&capture, open_fresh());
	for (int i = 0; i < 100000; i++)
		ktally_span_end(ktally_span_begin("app", "fast"));
	finish(&capture);
	set_cpu1_online(true);
	EXPECT_EQ(0, capture.loss.lost_spans);
	EXPECT_EQ(200000, census_of(&capture).events);
}

TEST_HARNESS_MAIN
