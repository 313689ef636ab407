// SPDX-License-Identifier: GPL-2.0
/* A driver's counters, and what processes may do with them. */
#include "recording.h"
#include "test_driver.h"

#define ALICE 4000

FIXTURE(driver) {
	int fd;
	int64_t jobs;	/* what one load adds */
};

FIXTURE_SETUP(driver)
{
	self->fd = open_fresh();
	self->jobs = 10 * sysconf(_SC_NPROCESSORS_ONLN) - 3 + 1;
}

FIXTURE_TEARDOWN(driver)
{
	unload_driver();
}

TEST_F(driver, counts_stay_when_it_leaves_and_levels_go)
{
	load_driver("");
	EXPECT_EQ(self->jobs, total_of(self->fd, "testdrv.jobs"));
	EXPECT_EQ(7, total_of(self->fd, "testdrv.secrets"));
	EXPECT_EQ(42, total_of(self->fd, "testdrv.depth"));
	for (int core = 0; core < 3; core++)
		EXPECT_EQ(100 + core, total_of(self->fd, numbered("testdrv.npu.busy.core", core)));

	ASSERT_EQ(0, unload_driver());
	EXPECT_EQ(self->jobs, total_of(self->fd, "testdrv.jobs"));
	EXPECT_EQ(0, total_of(self->fd, "testdrv.depth"));
	load_driver("");
	EXPECT_EQ(2 * self->jobs, total_of(self->fd, "testdrv.jobs"));
}

TEST_F(driver, a_tree_capture_follows_it_across_a_reload)
{
	struct recording capture;

	start(&capture, self->fd, "testdrv.*", MS,
	      OPTIONS(.flags = KTALLY_CAPTURE_TREE, .pid = getpid()));
	load_driver("");
	ASSERT_EQ(0, unload_driver());
	load_driver("");
	finish(&capture);
	EXPECT_EQ(2 * self->jobs, delta_of(&capture, "testdrv.jobs"));
	EXPECT_EQ(42, track_of(&capture, "testdrv.depth")->last);
}

static int find_secrets(const struct ktally_entry *entry, void *unused)
{
	return !unused && !strcmp(entry->info.key, "testdrv.secrets");
}

TEST_F(driver, a_user_sees_only_its_public_counters)
{
	int alice = open_as(self->fd, ALICE);
	struct ktally_info hers, roots;
	struct recording early, late;
	struct ktally_value secrets;

	start(&early, alice, "*", HOUR, NULL);
	load_driver("");
	start(&late, alice, "*", HOUR, NULL);
	finish(&early);
	finish(&late);
	EXPECT_EQ(self->jobs, delta_of(&early, "testdrv.jobs"));
	EXPECT_EQ(NULL, find_track(&early, "testdrv.secrets"));
	EXPECT_EQ(NULL, find_track(&late, "testdrv.secrets"));

	secrets = look_up(self->fd, "testdrv.secrets");
	EXPECT_EQ(self->jobs, total_of(alice, "testdrv.jobs"));
	EXPECT_EQ(NULL, ktally_lookup(alice, "testdrv.secrets"));
	EXPECT_EQ(NULL, ktally_lookup_id(alice, secrets.id));
	EXPECT_EQ(-1, ktally_read_totals(alice, &secrets, 1));
	EXPECT_EQ(0, ktally_list(alice, find_secrets, NULL));
	EXPECT_EQ(1, ktally_list(self->fd, find_secrets, NULL));
	ASSERT_EQ(0, ktally_get_info(alice, &hers) || ktally_get_info(self->fd, &roots));
	EXPECT_EQ(roots.nr_counters - 3, hers.nr_counters);
}

static int count_private_group(const struct ktally_record_group *group, void *count)
{
	*(int *)count += !strcmp(group->name, "vault");
	return 0;
}

TEST_F(driver, a_group_of_private_counters_is_private)
{
	int alice = open_as(self->fd, ALICE), hers = 0, roots = 0;
	struct ktally_info info;

	load_driver("");
	ASSERT_EQ(0, ktally_list_groups(alice, count_private_group, &hers));
	ASSERT_EQ(0, ktally_list_groups(self->fd, count_private_group, &roots));
	ASSERT_EQ(0, ktally_get_info(alice, &info));
	EXPECT_EQ(0, hers);
	EXPECT_EQ(1, roots);
	EXPECT_EQ(0, info.nr_groups[KTALLY_GROUP_SET]);
	EXPECT_EQ(-1, ktally_define_group(alice, KTALLY_GROUP_DEVICE, "npu", 8));
}

TEST_F(driver, not_even_root_can_join_its_counters)
{
	load_driver("");
	for (int loaded = 1; loaded >= 0; loaded--) {
		uint32_t id = look_up(self->fd, "testdrv.jobs").id;

		EXPECT_EQ(NULL, ktally_counter_find("testdrv.jobs"));
		EXPECT_TRUE(failed_with(EPERM, "belongs to a driver"));
		EXPECT_EQ(NULL, ktally_counter_register(INFO("testdrv", "Jobs")));
		EXPECT_EQ(-1, ktally_update(self->fd, id, 0, &(int64_t){ 1 }));
		EXPECT_EQ(-1, ktally_update(self->fd, id, KTALLY_UPDATE_STANDING, &(int64_t){ 1 }));
		EXPECT_TRUE(failed_with(EPERM, "belongs to a driver"));
		unload_driver();
	}
}

TEST_F(driver, a_process_cannot_take_its_keys_first)
{
	struct ktally_counter *squatter = ktally_counter_register(INFO("testdrv", "Jobs"));
	struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);
	pid_t child;

	ASSERT_NE(NULL, squatter);
	ASSERT_EQ(0, ktally_define_group(self->fd, KTALLY_GROUP_DEVICE, "npu", 1));
	ASSERT_EQ(0, ktally_define(self->fd, INFO("a", "b", .key = "testdrv.npu.busy.core2"),
				   NULL));
	load_driver("");
	ktally_add(squatter, 1000);
	child = must_fork();
	if (!child) {
		ktally_add(squatter, 1000);
		ktally_inc(hits);
		_exit(0);
	}
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ(self->jobs, total_of(self->fd, "testdrv.jobs"));
	EXPECT_EQ(102, total_of(self->fd, "testdrv.npu.busy.core2"));
	EXPECT_EQ(1, total_of(self->fd, "test.hits"));
}

TEST_HARNESS_MAIN
