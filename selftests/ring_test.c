// SPDX-License-Identifier: GPL-2.0
/* A capture's ring: waking, overflow, the flight recorder and what a reader may map. */
#include <sys/mman.h>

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

TEST(the_data_cannot_be_made_writable)
{
	struct recording capture;
	struct ktally_status layout;
	void *data;

	start(&capture, open_fresh(), "*", HOUR, NULL);
	layout = status_of(&capture);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, layout.ring_map_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   capture.fd, layout.ring_offset));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * layout.cursor_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   capture.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, layout.ring_map_size + 1, PROT_READ, MAP_SHARED,
				   capture.fd, layout.ring_offset));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_READ, MAP_PRIVATE, capture.fd, 0));
	data = mmap(NULL, layout.ring_map_size, PROT_READ, MAP_SHARED, capture.fd,
		    layout.ring_offset);
	ASSERT_NE(MAP_FAILED, data);
	EXPECT_EQ(-1, mprotect(data, layout.ring_map_size, PROT_READ | PROT_WRITE));
}

TEST(a_false_cursor_harms_only_its_own_capture)
{
	const uint64_t lies[] = { UINT64_MAX, 1ULL << 63, 1ULL << 32, (1ULL << 40) + 3 };
	struct recording liar, honest;
	struct ktally_ring_cursor *cursor;
	int fd = open_fresh();

	start(&liar, fd, "*", MS, SMALLEST);
	start(&honest, fd, "*", MS, NULL);
	drain_in_thread(&honest);
	cursor = mmap(NULL, sizeof(*cursor), PROT_READ | PROT_WRITE, MAP_SHARED, liar.fd, 0);
	ASSERT_NE(MAP_FAILED, cursor);
	for (size_t i = 0; i < ARRAY_SIZE(lies); i++) {
		uint64_t lost = status_of(&liar).loss.lost;

		cursor->position = lies[i];
		count_in_child("hits", 1);
		AWAIT(status_of(&liar).loss.lost > lost);
	}
	finish(&honest);
	EXPECT_EQ(4, delta_of(&honest, "test.hits"));
	EXPECT_EQ(0, honest.loss.lost);
}

TEST_HARNESS_MAIN
