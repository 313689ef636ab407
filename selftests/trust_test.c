// SPDX-License-Identifier: GPL-2.0
/* What a user who is not root can see, do and use up. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "recording.h"

#define ALICE	4000
#define BOB	4001

TEST(the_device_is_closed_to_others)
{
	struct stat st;

	ASSERT_EQ(0, stat(KTALLY_DEVICE, &st));
	EXPECT_EQ(0, st.st_mode & 0007);
	EXPECT_EQ(-1, open(KTALLY_DEVICE, O_RDONLY));
}

TEST(a_user_sees_only_their_own_counts)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), bob = open_as(fd, BOB);
	int alices_other = open_as(fd, ALICE), bobs_other = open_as(fd, BOB);
	uint32_t id = must_define(bob, "hits");
	struct recording capture, tree;

	must_update(bob, id, KTALLY_UPDATE_STANDING, 100000);
	start(&capture, alice, "test.*", MS, NULL);
	start(&tree, alice, "test.*", MS, OPTIONS(.flags = KTALLY_CAPTURE_TREE, .pid = getpid()));
	must_update(alice, id, 0, 1);
	must_update(alices_other, id, 0, 10);
	must_update(bob, id, 0, 100);
	must_update(bobs_other, id, 0, 1000);
	must_update(bob, id, KTALLY_UPDATE_STANDING, 10000);
	close(alices_other);
	close(bobs_other);
	finish(&capture);
	finish(&tree);

	EXPECT_EQ(11, total_of(alice, "test.hits"));
	EXPECT_EQ(11, track_of(&capture, "test.hits")->highest);
	EXPECT_EQ(11, track_of(&tree, "test.hits")->highest);
	EXPECT_EQ(111100, total_of(bob, "test.hits"));
	EXPECT_EQ(111111, total_of(fd, "test.hits"));
}

static bool may_administer(int fd)
{
	uint32_t pruned, in_use;
	int refusals = (ktally_disable(fd) && errno == EPERM) +
		       (ktally_enable(fd) && errno == EPERM) +
		       (ktally_reset(fd) && errno == EPERM) +
		       (ktally_prune(fd, NULL, 0, &pruned, &in_use) && errno == EPERM);

	MUST(refusals == 0 || refusals == 4);
	return !refusals;
}

TEST(only_root_administers)
{
	int fd = open_fresh();

	EXPECT_TRUE(may_administer(fd));
	EXPECT_FALSE(may_administer(open_as(fd, ALICE)));
	ASSERT_EQ(0, setuid(ALICE));
	EXPECT_FALSE(may_administer(fd));
}

TEST(one_user_cannot_use_up_the_counters)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), bob = open_as(fd, BOB);

	for (int i = 0; i < 16; i++)
		MUST(!ktally_define(alice, INFO("a", numbered("n", i), .cores = 1024), NULL));
	EXPECT_EQ(-1, ktally_define(alice, INFO("a", "more"), NULL));
	EXPECT_TRUE(failed_with(EDQUOT, "16384 counters for one user"));
	EXPECT_EQ(0, ktally_define(bob, INFO("a", "more"), NULL));
	EXPECT_EQ(0, ktally_define(alice, INFO("a", "more"), NULL));
	ASSERT_EQ(0, ktally_reset(fd));
	EXPECT_EQ(0, ktally_define(alice, INFO("a", "again"), NULL));
}

TEST(one_user_cannot_use_up_the_providers)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), last = -1;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2048, 2048 }));
	for (int i = 0; i < 1024; i++) {
		last = open_as(fd, ALICE);
		must_update(last, KTALLY_ID_INFERENCES_RUN, 0, 1);
	}
	EXPECT_EQ(-1, ktally_update(alice, KTALLY_ID_INFERENCES_RUN, 0, &(int64_t){ 1 }));
	EXPECT_TRUE(failed_with(EDQUOT, "1024 providing processes for one user"));
	must_update(open_as(fd, BOB), KTALLY_ID_INFERENCES_RUN, 0, 1);
	close(last);
	must_update(alice, KTALLY_ID_INFERENCES_RUN, 0, 1);
	EXPECT_EQ(1026, total_of(fd, "armnn_runtime.inferences_run"));
}

TEST(a_reader_learns_of_a_program_that_was_refused)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE);
	struct recording roots, bobs;

	for (int i = 0; i < 16; i++)
		MUST(!ktally_define(alice, INFO("a", numbered("n", i), .cores = 1024), NULL));
	start(&roots, fd, "test.*", HOUR, NULL);
	start(&bobs, open_as(fd, BOB), "test.*", HOUR, NULL);
	EXPECT_EQ(-1, ktally_define(alice, INFO("test", "more"), NULL));
	finish(&roots);
	finish(&bobs);
	EXPECT_EQ(1, roots.loss.left_out);
	EXPECT_EQ(0, bobs.loss.left_out);
}

TEST(all_users_together_cannot_lock_out_root)
{
	int fd = open_fresh(), count = 0;

	for (uid_t uid = ALICE; uid < ALICE + 4; uid++) {
		int user = open_as(fd, uid);

		while (ktally_capture_open(user, OPTIONS(.ring_size = 1)) >= 0)
			count++;
	}
	EXPECT_TRUE(failed_with(EDQUOT, "192 captures for all users"));
	EXPECT_EQ(192, count);
	for (int i = 0; i < 64; i++)
		EXPECT_GE(ktally_capture_open(fd, OPTIONS(.ring_size = 1)), 0);
}

TEST(one_user_cannot_use_up_the_captures)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), last = -1;

	for (int i = 0; i < 64; i++) {
		last = ktally_capture_open(alice, OPTIONS(.ring_size = 1));
		ASSERT_GE(last, 0);
	}
	EXPECT_EQ(-1, ktally_capture_open(alice, NULL));
	EXPECT_TRUE(failed_with(EDQUOT, "64 captures for one user"));
	EXPECT_GE(ktally_capture_open(open_as(fd, BOB), NULL), 0);
	close(last);
	EXPECT_GE(ktally_capture_open(alice, NULL), 0);
}

TEST(one_user_cannot_use_up_the_memory_for_rings)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), count = 0;

	EXPECT_EQ(-1, ktally_capture_open(alice, OPTIONS(.ring_size = KTALLY_MAX_RING_SIZE + 1)));
	EXPECT_TRUE(failed_with(ERANGE, "256 MiB"));
	while (ktally_capture_open(alice, OPTIONS(.ring_size = 64 << 20)) >= 0)
		count++;
	EXPECT_TRUE(failed_with(EDQUOT, "KiB for captures for one user"));
	EXPECT_LE(count, 9);
	EXPECT_GE(ktally_capture_open(open_as(fd, BOB), NULL), 0);
}

TEST_HARNESS_MAIN
