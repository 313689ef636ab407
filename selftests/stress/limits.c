// SPDX-License-Identifier: GPL-2.0
/* Use up each quota: one user's part, and then everyone's. For a guest with 2 GiB. */
#include "raw.h"

static char why[KTALLY_WHY_SIZE];
static int root, fd;
static uid_t user;	/* who has opened @fd */

#define ASK(target, name, type, ...) \
	ioctl(target, KTALLY_IOC_##name, REQUEST(type, .req.why = ADDRESS(why), __VA_ARGS__))

static uint64_t new_name(void)
{
	static int count;

	return ADDRESS(numbered("n", count++));
}

static int take_1024_counters(void)
{
	return ASK(fd, DEFINE, ktally_define, .category = ADDRESS("a"), .name = new_name(),
		   .cores = 1024);
}

static int take_group(void)
{
	return ASK(fd, DEFINE_GROUP, ktally_define_group, .name = new_name());
}

static int take_provider(void)
{
	return ASK(open_as(root, user), UPDATE, ktally_update, .value = 1);
}

static int take_1024_shares(void)
{
	static uint32_t id;

	MUST(id || !ktally_define(root, INFO("a", "wide", .cores = 1024), &id));
	return ASK(open_as(root, user), JOIN, ktally_join, .id = id);
}

static int take_backend(void)
{
	return ASK(fd, BACKEND, ktally_backend_create, .name = new_name());
}

static int take_thread(void)
{
	must_trace(fd);
	return ASK(fd, THREAD, ktally_new_thread, .pid = 0);
}

static int take_capture(void)
{
	return ASK(fd, CAPTURE, ktally_create, .ring_size = 1);
}

static int take_largest_ring(void)
{
	return ASK(fd, CAPTURE, ktally_create, .ring_size = KTALLY_MAX_RING_SIZE);
}

static int take_largest_object(void)
{
	must_trace(fd);
	return declare_label(fd, KTALLY_MAX_OBJECT_SIZE, 0, why);
}

/* A process with every slab and a thread. */
static int take_provider_memory(void)
{
	static uint32_t ids[KTALLY_MAX_SLABS];
	int result = 0;

	fd = open_as(root, user);
	for (int i = 0; i < KTALLY_MAX_SLABS && !result; i++) {
		ids[i] = ids[i] ?: must_define(root, numbered("n", i));
		result = ASK(fd, JOIN, ktally_join, .id = ids[i], .slot = i * KTALLY_SLAB_SLOTS);
	}
	return result ?: take_thread();
}

FIXTURE(quota) {};

FIXTURE_VARIANT(quota) {
	int (*take)(void);
	int at_least;
	const char *for_one, *for_all;
};

FIXTURE_VARIANT_ADD(quota, counters) { take_1024_counters, 16, "16384 counters", "65536 counters" };
FIXTURE_VARIANT_ADD(quota, groups) {
	take_group, 16384, "16384 categories, devices and sets",
	"65536 categories, devices and sets"
};

FIXTURE_VARIANT_ADD(quota, providers) {
	take_provider, 1024, "1024 providing processes", "4096 providing processes"
};

FIXTURE_VARIANT_ADD(quota, shares) {
	take_1024_shares, 255, "262144 shares of counters", "1048576 shares of counters"
};

FIXTURE_VARIANT_ADD(quota, backends) { take_backend, 64, "64 backends", "256 backends" };
/* Everyone's threads together would need a machine with over 4 GiB. */
FIXTURE_VARIANT_ADD(quota, threads) {
	take_thread, 1024, "1024 tracing threads", "KiB for providers"
};

FIXTURE_VARIANT_ADD(quota, captures) { take_capture, 64, "64 captures", "192 captures" };
FIXTURE_VARIANT_ADD(quota, capture_memory) {
	take_largest_ring, 2, "589824 KiB for captures", "KiB for captures"
};

FIXTURE_VARIANT_ADD(quota, objects) {
	take_largest_object, 31000, "32768 KiB of names and timelines",
	"131072 KiB of names and timelines"
};

FIXTURE_VARIANT_ADD(quota, provider_memory) {
	take_provider_memory, 500, "KiB for providers", "KiB for providers"
};

FIXTURE_SETUP(quota)
{
	allow_many_files();
	root = open_fresh();
}

FIXTURE_TEARDOWN(quota)
{
	ASSERT_EQ(0, syscall(SYS_close_range, root + 1, ~0U, 0));
	ASSERT_EQ(0, ktally_reset(root));
	EXPECT_TRUE(quotas_are_unused());
}

static void become(uid_t uid)
{
	user = uid;
	fd = open_as(root, uid);
}

/* Return how many it got. */
static int take_all(int (*take)(void), uid_t uid)
{
	int count = 0;

	become(uid);
	while (take() >= 0)
		count++;
	MUST(errno == EDQUOT);
	return count;
}

static bool was_refused(const char *limit, const char *whose)
{
	char words[128];

	snprintf(words, sizeof(words), " %s for %s is reached", limit, whose);
	return strstr(why, words);
}

TEST_F_TIMEOUT(quota, leaves_room_for_other_users_and_then_for_root, 900)
{
	uid_t uid = BOB;

	EXPECT_GE(take_all(variant->take, ALICE), variant->at_least);
	ASSERT_TRUE(was_refused(variant->for_one, "one user")) TH_LOG("%s", why);
	EXPECT_GT(take_all(variant->take, BOB), 0);
	while (!was_refused(variant->for_all, "all users")) {
		ASSERT_LT(uid, ALICE + 5) TH_LOG("%s", why);
		take_all(variant->take, ++uid);
	}
	become(0);
	EXPECT_GE(variant->take(), 0);
}

TEST_HARNESS_MAIN
