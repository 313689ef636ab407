// SPDX-License-Identifier: GPL-2.0
/* Captures: their states, selections and scope. */
#include "recording.h"

TEST(allows_only_the_legal_moves)
{
	struct recording capture = { .fd = ktally_capture_open(open_fresh(), NULL) };

	EXPECT_EQ(KTALLY_STATE_NEW, status_of(&capture).state);
	EXPECT_EQ(-1, ktally_capture_start(capture.fd));
	EXPECT_TRUE(failed_with(EBADFD, "no selection"));
	EXPECT_EQ(-1, ktally_capture_stop(capture.fd));

	ASSERT_EQ(0, select_one(capture.fd, "*", HOUR));
	ASSERT_EQ(0, select_one(capture.fd, "armnn*", 0));
	EXPECT_EQ(KTALLY_STATE_READY, status_of(&capture).state);
	EXPECT_EQ(-1, ktally_capture_stop(capture.fd));
	EXPECT_TRUE(failed_with(EBADFD, "not started"));

	ASSERT_EQ(0, ktally_capture_start(capture.fd));
	EXPECT_EQ(KTALLY_STATE_RUNNING, status_of(&capture).state);
	EXPECT_EQ(-1, ktally_capture_start(capture.fd));
	EXPECT_TRUE(failed_with(EBADFD, "already running"));

	ASSERT_EQ(0, ktally_capture_stop(capture.fd));
	EXPECT_EQ(0, ktally_capture_stop(capture.fd));
	EXPECT_EQ(KTALLY_STATE_STOPPED, status_of(&capture).state);
	EXPECT_EQ(-1, ktally_capture_start(capture.fd));
	EXPECT_EQ(-1, select_one(capture.fd, "*", MS));
	EXPECT_TRUE(failed_with(EBADFD, "has stopped"));
	EXPECT_EQ(2, status_of(&capture).samples);
}

TEST(takes_periods_from_10us_to_an_hour)
{
	int capture = ktally_capture_open(open_fresh(), NULL);

	EXPECT_EQ(-1, select_one(capture, "*", 0));
	EXPECT_EQ(-1, select_one(capture, "*", 10 * US - 1));
	EXPECT_TRUE(failed_with(ERANGE, "10 us to 1 hour"));
	EXPECT_EQ(-1, select_one(capture, "*", HOUR + 1));
	EXPECT_EQ(0, select_one(capture, "*", 10 * US));
	EXPECT_EQ(0, select_one(capture, "*", HOUR));
}

TEST(selecting_answers_with_what_is_in_force)
{
	static const char *const patterns[] = {
		"test.b", "test.ab*", "test.abc", "test.a", "npu.busy", "no.such"
	};
	static const char *const bad[] = { "", "a*b", "Test.a", "a b", "**" };
	uint32_t ids[8], busy, a, ab, abc, b;
	struct ktally_selection selection = { 0, patterns, ARRAY_SIZE(patterns), ids, 8 };
	int fd = open_fresh(), capture = ktally_capture_open(fd, NULL);

	a = must_define(fd, "a");
	ab = must_define(fd, "ab");
	abc = must_define(fd, "abc");
	must_define(fd, "ac");
	b = must_define(fd, "b");
	must_define(fd, "bb");
	ASSERT_EQ(0, ktally_define(fd, INFO("npu", "busy", .cores = 2), &busy));

	ASSERT_EQ(0, select_one(capture, "*", 5 * MS));
	ASSERT_EQ(0, ktally_capture_select(capture, &selection));
	EXPECT_EQ(5 * MS, selection.period_ns);
	ASSERT_EQ(6, selection.nr_ids);
	EXPECT_EQ(0, memcmp(ids, (uint32_t[]){ a, ab, abc, b, busy, busy + 1 }, 6 * sizeof(*ids)));

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-1, select_one(capture, bad[i], MS));
		EXPECT_TRUE(failed_with(EINVAL, "neither a key nor a prefix"));
	}
	EXPECT_EQ(6, status_of(&(struct recording){ .fd = capture }).nr_counters);
}

TEST(a_program_shorter_than_one_period_is_exact)
{
	int fd = open_fresh();
	struct recording capture;

	count_in_child("old", 1000);
	start(&capture, fd, "test.*", HOUR, NULL);
	count_in_child("old", 5);
	count_in_child("new", 7);
	finish(&capture);
	EXPECT_EQ(2, capture.samples);
	EXPECT_EQ(2, capture.nr_tracks);
	EXPECT_EQ(1000, track_of(&capture, "test.old")->first);
	EXPECT_EQ(5, delta_of(&capture, "test.old"));
	EXPECT_EQ(7, delta_of(&capture, "test.new"));
}

TEST(a_selection_can_change_while_active)
{
	int fd = open_fresh();
	struct ktally_counter *a = must_register("a", KTALLY_COUNTER);
	struct ktally_counter *b = must_register("b", KTALLY_COUNTER);
	struct recording capture;

	start(&capture, fd, "test.a", HOUR, NULL);
	ktally_add(a, 1);
	ktally_add(b, 2);
	ASSERT_EQ(0, select_one(capture.fd, "test.b", 2 * MS));
	ktally_add(a, 10);
	ktally_add(b, 20);
	await_samples(&capture, 3);
	finish(&capture);
	EXPECT_EQ(2 * MS, capture.period_ns);
	EXPECT_EQ(1, delta_of(&capture, "test.a"));
	EXPECT_EQ(2, track_of(&capture, "test.a")->readings);
	EXPECT_EQ(20, delta_of(&capture, "test.b"));
}

TEST(text_that_arrives_later_reaches_the_reader)
{
	int fd = open_fresh();
	struct recording capture;

	must_define(fd, "hits");
	start(&capture, fd, "test.hits", HOUR, NULL);
	ktally_add(ktally_counter_register(INFO("test", "hits", .units = "frames")), 3);
	finish(&capture);
	EXPECT_STREQ("frames", track_of(&capture, "test.hits")->units);
	EXPECT_EQ(3, delta_of(&capture, "test.hits"));
}

TEST(pruning_in_mid_capture_loses_nothing)
{
	int fd = open_fresh();
	struct recording capture;
	uint32_t pruned, in_use;

	start(&capture, fd, "test.*", MS, NULL);
	count_in_child("hits", 3);
	ASSERT_EQ(0, ktally_prune(fd, (const char *[]){ "*" }, 1, &pruned, &in_use));
	EXPECT_EQ(1, pruned);
	count_in_child("hits", 4);
	finish(&capture);
	ASSERT_EQ(2, capture.nr_tracks);
	EXPECT_EQ(3, capture.tracks[0].sum_of_deltas);
	EXPECT_EQ(4, capture.tracks[1].sum_of_deltas);
}

TEST(sixty_four_captures_each_see_full_deltas)
{
	static struct recording captures[64];
	int fd = open_fresh();

	for (int i = 0; i < 64; i++) {
		start(&captures[i], fd, "test.hits", (20 + i) * MS, OPTIONS(.ring_size = 1));
		ktally_inc(must_register("hits", KTALLY_COUNTER));
	}
	count_in_child("hits", 100);
	for (int i = 0; i < 64; i++) {
		finish(&captures[i]);
		EXPECT_EQ(100 + 64 - i, delta_of(&captures[i], "test.hits"));
	}
}

TEST(a_tree_sees_its_own_processes_alone)
{
	int fd = open_fresh();
	struct recording tree, all;
	pid_t root;

	count_in_child("hits", 50000);
	root = must_fork();
	if (!root) {
		ktally_add(must_register("hits", KTALLY_COUNTER), 1000);
		kill(getpid(), SIGSTOP);
		ktally_inc(must_register("hits", KTALLY_COUNTER));
		count_in_child("hits", 10);
		must_update(ktally_open(), look_up(fd, "test.hits").id,
			    KTALLY_UPDATE_STANDING | KTALLY_UPDATE_SET,
			    total_of(fd, "test.hits") + 100);
		_exit(0);
	}
	await_hold(root);
	start(&tree, fd, "test.*", MS, OPTIONS(.flags = KTALLY_CAPTURE_TREE, .pid = root));
	start(&all, fd, "test.*", MS, NULL);
	count_in_child("hits", 2000);
	must_update(fd, look_up(fd, "test.hits").id, KTALLY_UPDATE_STANDING, 4000);
	kill(root, SIGCONT);
	ASSERT_EQ(0, reap(root));
	finish(&tree);
	finish(&all);
	EXPECT_EQ(1000, track_of(&tree, "test.hits")->first);
	EXPECT_EQ(111, delta_of(&tree, "test.hits"));
	EXPECT_EQ(6111, delta_of(&all, "test.hits"));

	EXPECT_EQ(-1, ktally_capture_open(fd, OPTIONS(.flags = KTALLY_CAPTURE_TREE, .pid = root)));
	EXPECT_TRUE(failed_with(ESRCH, "no process"));
}

TEST(a_gauge_falls_when_its_process_goes)
{
	int fd = open_fresh();
	struct recording capture;
	pid_t child;

	start(&capture, fd, "test.level", MS, NULL);
	child = must_fork();
	if (!child) {
		ktally_set(must_register("level", KTALLY_GAUGE), 42);
		hold_on();
	}
	await_hold(child);
	await_samples(&capture, 2);
	kill_and_reap(child);
	finish(&capture);
	EXPECT_EQ(42, track_of(&capture, "test.level")->highest);
	EXPECT_EQ(0, track_of(&capture, "test.level")->last);
}

TEST(a_selection_too_large_for_the_timer_is_still_sampled)
{
	int fd = open_fresh();
	struct ktally_counter *wide = ktally_counter_register(INFO("test", "wide", .cores = 1024));
	struct recording capture;

	ASSERT_NE(NULL, wide);
	start(&capture, fd, "*", 20 * MS, NULL);
	for (int core = 0; core < 1024; core++)
		ktally_add(ktally_counter_core(wide, core), core);
	await_samples(&capture, 3);
	finish(&capture);
	for (int core = 0; core < 1024; core++) {
		struct track *track = track_of(&capture, numbered("test.wide.core", core));

		EXPECT_EQ(core, track->sum_of_deltas);
		/* A sample that found the ring full may be there in part. */
		EXPECT_LE(track->readings - capture.samples, capture.loss.lost);
	}
}

TEST(greedy_captures_are_throttled_in_view)
{
	struct recording captures[8];
	int fd = open_fresh();

	for (size_t i = 0; i < ARRAY_SIZE(captures); i++)
		start(&captures[i], fd, "*", 10 * US, OPTIONS(.ring_size = 1));
	count_in_child("hits", 9);
	/* Before any stops, since the last one alone may fit the budget. */
	for (size_t i = 0; i < ARRAY_SIZE(captures); i++)
		AWAIT(status_of(&captures[i]).loss.throttled);
	for (size_t i = 0; i < ARRAY_SIZE(captures); i++) {
		finish(&captures[i]);
		EXPECT_GT(captures[i].loss.throttled, 0);
		EXPECT_GE(captures[i].loss.missed, captures[i].loss.throttled);
		EXPECT_EQ(9, delta_of(&captures[i], "test.hits"));
	}
}

TEST(disabling_stops_captures_and_not_counting)
{
	int fd = open_fresh();
	struct recording running, waiting = { .fd = ktally_capture_open(fd, NULL) };
	struct ktally_info info;

	start(&running, fd, "test.*", HOUR, NULL);
	drain_in_thread(&running);
	count_in_child("hits", 3);
	ASSERT_EQ(0, ktally_disable(fd));
	count_in_child("hits", 4);
	pthread_join(running.thread, NULL);
	EXPECT_EQ(KTALLY_STOP_DISABLED, running.stop_reason);
	EXPECT_EQ(3, delta_of(&running, "test.hits"));
	EXPECT_EQ(7, total_of(fd, "test.hits"));

	EXPECT_EQ(-1, ktally_capture_start(waiting.fd));
	EXPECT_TRUE(failed_with(ESHUTDOWN, "ktally enable"));
	EXPECT_EQ(-1, ktally_capture_open(fd, NULL));
	ASSERT_EQ(0, ktally_get_info(fd, &info));
	EXPECT_EQ(0, info.state & KTALLY_INFO_ENABLED);
	ASSERT_EQ(0, ktally_enable(fd));
	EXPECT_GE(ktally_capture_open(fd, NULL), 0);
}

TEST(a_reset_ends_captures_before_totals_fall)
{
	int fd = open_fresh();
	struct recording capture;

	start(&capture, fd, "test.*", MS, NULL);
	ktally_add(must_register("hits", KTALLY_COUNTER), 3);
	ASSERT_EQ(0, ktally_reset(fd));
	ASSERT_TRUE(drain(&capture));
	EXPECT_EQ(KTALLY_STOP_RESET, capture.stop_reason);
	EXPECT_EQ(3, delta_of(&capture, "test.hits"));
}

TEST_HARNESS_MAIN
