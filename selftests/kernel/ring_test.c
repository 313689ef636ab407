// SPDX-License-Identifier: GPL-2.0
/* A capture's ring: waking, overflow and the flight recorder. */
#include "recording.h"

#define SMALLEST OPTIONS(.ring_size = 1)

static void await_overflow(const struct recording *capture)
{
	AWAIT(status_of(capture).loss.lost >= 3);
}

/* Enough counters that a few samples fill the smallest ring. */
static struct ktally_counter *register_wide(void)
{
	struct ktally_counter *wide = ktally_counter_register(INFO("test", "wide", .cores = 32));

	MUST(wide);
	return wide;
}

TEST(poll_wakes_at_the_watermark_and_at_the_end)
{
	int fd = open_fresh();
	struct recording capture;
	struct pollfd polled = { .events = POLLIN };

	must_define(fd, "hits");
	start(&capture, fd, "test.hits", HOUR, OPTIONS(.watermark = 1024));
	EXPECT_FALSE(is_readable(capture.fd, 20));
	ASSERT_EQ(0, select_one(capture.fd, "test.hits", MS));
	for (int i = 0; i < 3; i++) {
		uint64_t before = capture.samples;

		ASSERT_TRUE(is_readable(capture.fd, -1));
		drain(&capture);
		/* At most one 80-byte loss record comes with each 32-byte sample. */
		EXPECT_GE(capture.samples - before, 8);
	}
	ASSERT_EQ(0, select_one(capture.fd, "test.hits", HOUR));
	drain(&capture);
	EXPECT_FALSE(is_readable(capture.fd, 0));

	ASSERT_EQ(0, ktally_capture_stop(capture.fd));
	polled.fd = capture.fd;
	EXPECT_EQ(1, poll(&polled, 1, 0));
	EXPECT_EQ(POLLIN | POLLHUP, polled.revents);
}

TEST(a_stalled_reader_loses_resolution_and_no_counts)
{
	int fd = open_fresh();
	struct ktally_counter *wide = register_wide();
	struct recording capture;

	start(&capture, fd, "test.*", MS, SMALLEST);
	ktally_add(wide, 1);
	await_overflow(&capture);
	ktally_add(wide, 10);
	count_in_child("late", 7);
	finish(&capture);
	EXPECT_EQ(11, delta_of(&capture, "test.wide.core0"));
	EXPECT_EQ(7, delta_of(&capture, "test.late"));
	EXPECT_GE(capture.loss.lost, 3);
	EXPECT_EQ(status_of(&capture).loss.lost, capture.loss.lost);
	EXPECT_EQ(status_of(&capture).samples, capture.samples);
}

TEST(a_reader_that_catches_up_is_told_of_the_gap_and_goes_on)
{
	int fd = open_fresh();
	struct recording capture;
	uint64_t goal;

	register_wide();
	start(&capture, fd, "test.*", MS, SMALLEST);
	await_overflow(&capture);
	count_in_child("late", 7);
	goal = status_of(&capture).samples + 100;
	while (capture.samples < goal) {
		is_readable(capture.fd, -1);
		drain(&capture);
	}
	EXPECT_GE(capture.loss.lost, 3);
	EXPECT_EQ(7, delta_of(&capture, "test.late"));
}

TEST(a_counter_deselected_while_the_ring_is_full_keeps_its_counts)
{
	int fd = open_fresh();
	struct ktally_counter *wide = register_wide();
	struct recording capture;

	start(&capture, fd, "test.*", MS, SMALLEST);
	await_overflow(&capture);
	ktally_add(wide, 5);
	ASSERT_EQ(0, select_one(capture.fd, "armnn*", 0));
	ktally_add(wide, 100);
	finish(&capture);
	EXPECT_EQ(5, delta_of(&capture, "test.wide.core0"));
}

TEST(a_ring_smaller_than_one_sample_gives_exact_totals)
{
	int fd = open_fresh();
	struct ktally_counter *huge = ktally_counter_register(INFO("test", "huge", .cores = 1024));
	struct recording capture;

	start(&capture, fd, "*", HOUR, SMALLEST);
	ktally_add(ktally_counter_core(huge, 1023), 9);
	finish(&capture);
	EXPECT_EQ(1029, capture.nr_tracks);
	EXPECT_EQ(9, delta_of(&capture, "test.huge.core1023"));
	EXPECT_EQ(1, capture.loss.lost);
}

TEST(a_flight_recorder_keeps_the_newest_samples)
{
	int fd = open_fresh();
	struct ktally_counter *wide = register_wide();
	struct recording capture;

	start(&capture, fd, "test.*", MS, OPTIONS(.flags = KTALLY_CAPTURE_FLIGHT, .ring_size = 1));
	count_in_child("early", 7);
	ktally_add(wide, 5);
	AWAIT(status_of(&capture).loss.overwritten >= 100);
	EXPECT_FALSE(is_readable(capture.fd, 0));
	EXPECT_FALSE(drain(&capture));
	EXPECT_EQ(0, capture.start_time);
	finish(&capture);

	EXPECT_EQ(0, capture.loss.lost);
	EXPECT_GE(capture.samples, 10);
	EXPECT_EQ(status_of(&capture).samples, capture.samples + capture.loss.overwritten);
	EXPECT_GE(capture.first_sample_time - capture.start_time, 99 * MS);
	EXPECT_EQ(5, delta_of(&capture, "test.wide.core0"));
	EXPECT_EQ(7, delta_of(&capture, "test.early"));
}

TEST(a_flight_recorder_keeps_what_was_deselected_long_ago)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);
	struct recording capture;

	register_wide();
	start(&capture, fd, "test.hits", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_FLIGHT, .ring_size = 1));
	ktally_add(hits, 5);
	ASSERT_EQ(0, select_one(capture.fd, "test.wide", MS));
	ktally_add(hits, 100);
	AWAIT(status_of(&capture).loss.overwritten >= 10);
	finish(&capture);
	EXPECT_EQ(5, delta_of(&capture, "test.hits"));
	EXPECT_EQ(MS, capture.period_ns);
}

TEST_HARNESS_MAIN
