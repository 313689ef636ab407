// SPDX-License-Identifier: GPL-2.0
/* What a counter's total is, as processes come, count and go. */
#include <sys/mman.h>
#include <sys/prctl.h>

#include "recording.h"

static void *mixed_updates(void *counter)
{
	for (int i = 0; i < 250; i++)
		ktally_inc(counter);
	for (int i = 0; i < 200; i++) {
		ktally_add(counter, 10);
		if (i % 20 == 0)
			usleep(1000);
	}
	for (int i = 0; i < 200; i++)
		ktally_sub(counter, 5);
	return NULL;
}

TEST(four_threads_give_5000_to_every_reader)
{
	const char *key = "armnn_runtime.inferences_run";
	int fd = open_fresh();
	struct ktally_counter *runs = ktally_counter_find(key);
	struct recording readers[2];
	struct ktally_cursor cursors[2];
	int64_t sums[2] = { 0 }, delta;
	pthread_t threads[4];

	for (int i = 0; i < 2; i++) {
		start(&readers[i], fd, key, (1 + 2 * i) * MS, OPTIONS(.watermark = 1));
		drain_in_thread(&readers[i]);
		ASSERT_EQ(0, ktally_cursor_init(&cursors[i], fd, key));
	}
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, mixed_updates, runs));
	for (int i = 0; i < 4; i++) {
		pthread_join(threads[i], NULL);
		for (int reader = 0; reader < 2; reader++) {
			ASSERT_EQ(0, ktally_cursor_delta(&cursors[reader], &delta));
			sums[reader] += delta;
		}
	}
	for (int i = 0; i < 2; i++) {
		await_samples(&readers[i], 1);
		finish(&readers[i]);
		EXPECT_GT(readers[i].samples, 2);
		EXPECT_EQ(5000, delta_of(&readers[i], key));
		EXPECT_EQ(5000, sums[i]);
	}
	EXPECT_EQ(5000, ktally_read(runs));
	EXPECT_EQ(5000, total_of(fd, key));
}

TEST(set_moves_this_process_alone)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

	count_in_child("hits", 100);
	ktally_add(hits, 7);
	ktally_set(hits, -3);
	ktally_inc(hits);
	EXPECT_EQ(-2, ktally_read(hits));
	EXPECT_EQ(98, total_of(fd, "test.hits"));
}

TEST(values_have_64_bits_and_wrap)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

	ktally_add(hits, INT64_MAX);
	EXPECT_EQ(INT64_MAX, total_of(fd, "test.hits"));
	ktally_inc(hits);
	EXPECT_EQ(INT64_MIN, total_of(fd, "test.hits"));
	ktally_sub(hits, INT64_MIN);
	EXPECT_EQ(0, ktally_read(hits));
}

TEST(the_exported_calls_match_the_inline_ones)
{
	void (*add)(struct ktally_counter *counter, int64_t amount) = ktally_add;
	void (*sub)(struct ktally_counter *counter, int64_t amount) = ktally_sub;
	void (*inc)(struct ktally_counter *counter) = ktally_inc;
	int fd = open_fresh();
	struct ktally_counter *targets[] = {
		must_register("hits", KTALLY_COUNTER), must_register("level", KTALLY_GAUGE), NULL
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		ktally_set(targets[i], 1000);
		add(targets[i], 100);
		sub(targets[i], 10);
		inc(targets[i]);
		ktally_inc(targets[i]);
		EXPECT_EQ(targets[i] ? 1092 : 0, ktally_read(targets[i]));
	}
	EXPECT_EQ(1092, total_of(fd, "test.hits"));
	EXPECT_EQ(1092, total_of(fd, "test.level"));
}

TEST(a_killed_process_leaves_its_counts_and_takes_its_level)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);
	struct ktally_counter *level = must_register("level", KTALLY_GAUGE);
	pid_t child;

	ktally_add(hits, 1);
	ktally_set(level, 40);
	child = must_fork();
	if (!child) {
		ktally_add(hits, 10);
		ktally_add(level, 2);
		hold_on();
	}
	await_hold(child);
	EXPECT_EQ(11, total_of(fd, "test.hits"));
	EXPECT_EQ(42, total_of(fd, "test.level"));
	kill_and_reap(child);
	EXPECT_EQ(11, total_of(fd, "test.hits"));
	EXPECT_EQ(40, total_of(fd, "test.level"));
}

TEST(exec_is_a_departure)
{
	int fd = open_fresh();
	pid_t child = must_fork();

	if (!child) {
		ktally_add(must_register("hits", KTALLY_COUNTER), 10);
		ktally_set(must_register("level", KTALLY_GAUGE), 2);
		execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
		_exit(1);
	}
	await_hold(child);
	EXPECT_EQ(10, total_of(fd, "test.hits"));
	EXPECT_EQ(0, total_of(fd, "test.level"));
	kill_and_reap(child);
}

TEST(a_child_does_not_keep_its_parents_level_alive)
{
	int fd = open_fresh(), ready[2];
	pid_t parent, child = 0;

	ASSERT_EQ(0, pipe(ready) || prctl(PR_SET_CHILD_SUBREAPER, 1));
	parent = must_fork();
	if (!parent) {
		struct ktally_counter *level = must_register("level", KTALLY_GAUGE);

		ktally_set(level, 40);
		if (must_fork())
			_exit(0);
		ktally_set(level, 2);
		child = getpid();
		MUST(write(ready[1], &child, sizeof(child)) > 0);
		pause();
	}
	ASSERT_EQ(0, reap(parent));
	ASSERT_EQ(sizeof(child), read(ready[0], &child, sizeof(child)));
	EXPECT_EQ(2, total_of(fd, "test.level"));
	kill_and_reap(child);
}

TEST(a_worker_forked_after_dropping_root_still_counts)
{
	int fd = open_fresh();

	must_register("hits", KTALLY_COUNTER);
	ASSERT_EQ(0, setuid(4000));
	count_in_child("hits", 3);
	count_in_child("new", 4);
	EXPECT_EQ(3, total_of(fd, "test.hits"));
	EXPECT_EQ(4, total_of(fd, "test.new"));
}

TEST(a_daemon_that_closes_everything_goes_on_counting)
{
	int fd = dup2(open_fresh(), 100);
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

	/* The library's number now belongs to another open file of the same device. */
	for (int number = 3; number < 20; number++)
		dup2(fd, number);
	ktally_inc(hits);
	count_in_child("hits", 10);
	ktally_add(must_register("later", KTALLY_COUNTER), 5);
	ktally_inc(hits);
	count_in_child("later", 20);

	EXPECT_EQ(12, total_of(fd, "test.hits"));
	EXPECT_EQ(25, total_of(fd, "test.later"));
	for (int number = 3; number < 20; number++)
		EXPECT_EQ(0, fcntl(number, F_GETFD));
}

TEST(the_library_stays_off_the_standard_descriptors)
{
	close(open_fresh());
	close(STDIN_FILENO);
	must_register("hits", KTALLY_COUNTER);
	EXPECT_EQ(NULL, ktally_connection_error());
	EXPECT_EQ(-1, fcntl(STDIN_FILENO, F_GETFD));
}

static void *register_forever(void *unused)
{
	for (;;)
		ktally_inc(must_register("noise", KTALLY_COUNTER));
	return unused;
}

TEST(forking_under_load_does_not_hang)
{
	int fd = open_fresh();
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, register_forever, NULL));
	for (int i = 0; i < 30; i++)
		count_in_child("hits", 1);
	EXPECT_EQ(30, total_of(fd, "test.hits"));
}

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_program(void)
{
	pthread_mutex_lock(&programs_lock);
}

static void unlock_program(void)
{
	pthread_mutex_unlock(&programs_lock);
}

static void clear_level_in_child(void)
{
	ktally_set(must_register("level", KTALLY_GAUGE), 0);
	unlock_program();
}

static void *register_under_lock(void *unused)
{
	for (;;) {
		lock_program();
		must_register("noise", KTALLY_COUNTER);
		unlock_program();
		sched_yield();
	}
	return unused;
}

TEST(the_programs_own_fork_handlers_may_lock_and_count)
{
	int fd = open_fresh();
	pthread_t thread;

	ASSERT_EQ(0, pthread_atfork(lock_program, unlock_program, clear_level_in_child));
	ktally_set(must_register("level", KTALLY_GAUGE), 42);
	ASSERT_EQ(0, pthread_create(&thread, NULL, register_under_lock, NULL));
	for (int i = 0; i < 20; i++)
		count_in_child("hits", 1);
	EXPECT_EQ(42, total_of(fd, "test.level"));
}

TEST(dropping_the_pages_of_a_slab_loses_nothing)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

	move_to_cpu(0);
	ktally_inc(hits);
	ASSERT_EQ(0, madvise(hits->first_row, 1, MADV_DONTNEED));
	ktally_inc(hits);
	EXPECT_EQ(2, total_of(fd, "test.hits"));
}

TEST(an_ioctl_alone_updates_and_answers)
{
	int fd = open_fresh(), other = ktally_open();
	uint32_t hits = must_define(fd, "hits"), level;

	ASSERT_EQ(0, ktally_define(fd, INFO("test", "level", .kind = KTALLY_GAUGE), &level));
	count_in_child("hits", 1000);
	EXPECT_EQ(10, must_update(other, hits, 0, 10));
	EXPECT_EQ(6, must_update(other, hits, 0, -4));
	EXPECT_EQ(50, must_update(other, hits, KTALLY_UPDATE_SET, 50));
	EXPECT_EQ(51, must_update(other, hits, 0, 1));
	EXPECT_EQ(42, must_update(other, level, KTALLY_UPDATE_SET, 42));
	EXPECT_EQ(42, total_of(fd, "test.level"));
	close(other);
	EXPECT_EQ(1051, total_of(fd, "test.hits"));
	EXPECT_EQ(0, total_of(fd, "test.level"));

	EXPECT_EQ(-1, ktally_update(fd, UINT32_MAX, 0, &(int64_t){ 1 }));
	EXPECT_TRUE(failed_with(ENOENT, "no counter has the id"));
}

TEST(a_standing_update_outlives_its_process)
{
	const uint32_t set = KTALLY_UPDATE_STANDING | KTALLY_UPDATE_SET;
	int fd = open_fresh(), other = ktally_open();

	ktally_add(must_register("hits", KTALLY_COUNTER), 7);
	ktally_set(must_register("level", KTALLY_GAUGE), 2);
	EXPECT_EQ(100, must_update(other, look_up(fd, "test.hits").id, set, 100));
	EXPECT_EQ(101, must_update(other, look_up(fd, "test.hits").id, KTALLY_UPDATE_STANDING, 1));
	EXPECT_EQ(42, must_update(other, look_up(fd, "test.level").id, set, 40));
	close(other);
	EXPECT_EQ(101, total_of(fd, "test.hits"));
	EXPECT_EQ(42, total_of(fd, "test.level"));
}

TEST(reset_zeroes_totals_and_leaves_programs_alone)
{
	int fd = open_fresh();
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

	ktally_add(hits, 7);
	count_in_child("hits", 100);
	ktally_set(must_register("level", KTALLY_GAUGE), 42);
	ASSERT_EQ(0, ktally_reset(fd));
	ktally_inc(hits);
	EXPECT_EQ(1, total_of(fd, "test.hits"));
	EXPECT_EQ(8, ktally_read(hits));
	EXPECT_EQ(42, total_of(fd, "test.level"));
}

TEST_HARNESS_MAIN
