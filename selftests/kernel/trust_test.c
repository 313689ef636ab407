// SPDX-License-Identifier: GPL-2.0
/* What a user who is not root can see, do and use up. */
#include <sys/resource.h>

#include "cgroup.h"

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
	int refusals = (ktally_disable(fd) && errno == EPERM) +
		       (ktally_enable(fd) && errno == EPERM) +
		       (ktally_reset(fd) && errno == EPERM);

	MUST(refusals == 0 || refusals == 3);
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

/* Return how many counters @uid removes by pruning everything. */
static uint32_t prune_as(int fd, uid_t uid)
{
	uint32_t pruned, in_use;

	MUST(!seteuid(uid) && !ktally_prune(fd, (const char *[]){ "*" }, 1, &pruned, &in_use));
	MUST(!seteuid(0));
	return pruned;
}

static uint32_t count_groups(int fd, enum ktally_group_type type)
{
	struct ktally_info info;

	MUST(!ktally_get_info(fd, &info));
	return info.nr_groups[type];
}

TEST(a_user_prunes_only_what_is_theirs_alone)
{
	const uint32_t by_hand = KTALLY_UPDATE_SET | KTALLY_UPDATE_STANDING;
	int fd = open_fresh(), alice = open_as(fd, ALICE), bob = open_as(fd, BOB);
	uint32_t counted = must_define(alice, "counted"), pruned, in_use;

	must_update(alice, must_define(alice, "own"), by_hand, 3);
	must_update(alice, must_define(alice, "held"), 0, 4);
	must_update(bob, counted, by_hand, 5);
	must_define(alice, "both");
	must_define(bob, "both");
	must_define(bob, "bobs");
	must_define(fd, "roots");
	MUST(!ktally_define_group(alice, KTALLY_GROUP_SET, "own", 1));
	MUST(!ktally_define_group(alice, KTALLY_GROUP_SET, "both", 1));
	MUST(!ktally_define_group(bob, KTALLY_GROUP_SET, "both", 1));
	MUST(!ktally_define_group(bob, KTALLY_GROUP_SET, "bobs", 1));

	EXPECT_EQ(1, prune_as(alice, ALICE));
	EXPECT_EQ(NULL, ktally_lookup(fd, "test.own"));
	EXPECT_EQ(5, total_of(bob, "test.counted"));
	EXPECT_EQ(2, count_groups(fd, KTALLY_GROUP_SET));
	EXPECT_EQ(1, prune_as(bob, BOB));
	EXPECT_EQ(NULL, ktally_lookup(fd, "test.bobs"));
	must_update(bob, counted, by_hand, 0);
	EXPECT_EQ(1, prune_as(alice, ALICE));

	ASSERT_EQ(0, setuid(ALICE));
	EXPECT_EQ(-1, ktally_prune(fd, (const char *[]){ "*" }, 1, &pruned, &in_use));
	EXPECT_TRUE(failed_with(EPERM, "another user opened"));
}

TEST(a_refused_registration_leaves_nothing_and_is_left_out_once)
{
	int fd = open_fresh();
	struct recording recording;

	for (int i = 0; i < 4; i++)
		MUST(ktally_counter_register(INFO("full", numbered("n", i), .cores = 1024)));
	start(&recording, fd, "test.*", HOUR, NULL);
	for (int attempt = 0; attempt < 6; attempt++) {
		EXPECT_EQ(NULL, ktally_counter_register(INFO("test", numbered("n", attempt % 2),
							     .device = "d")));
		EXPECT_TRUE(failed_with(EDQUOT, "4096 counters for one process"));
	}
	finish(&recording);
	EXPECT_EQ(0, recording.nr_tracks);
	EXPECT_EQ(2, recording.loss.left_out);
	EXPECT_EQ(NULL, ktally_lookup(fd, "test.d.n0"));
	EXPECT_EQ(0, count_groups(fd, KTALLY_GROUP_DEVICE));
}

TEST(a_registration_that_cannot_be_mapped_leaves_nothing)
{
	int fd = open_fresh();
	struct recording recording;
	pid_t pid;

	start(&recording, fd, "test.*", HOUR, NULL);
	pid = must_fork();
	if (!pid) {
		MUST(ktally_counter_register(INFO("full", "slab", .cores = KTALLY_SLAB_SLOTS)));
		MUST(!setrlimit(RLIMIT_AS, &(struct rlimit){ 0, 0 }));
		_exit(ktally_counter_register(INFO("test", "hits")) ||
		      !failed_with(ENOMEM, "cannot map"));
	}
	EXPECT_EQ(0, reap(pid));
	finish(&recording);
	EXPECT_EQ(0, recording.nr_tracks);
	EXPECT_EQ(1, recording.loss.left_out);
}

TEST(one_user_cannot_use_up_the_counters)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), bob = open_as(fd, BOB);

	for (int i = 0; i < 16; i++)
		MUST(!ktally_define(alice, INFO("a", numbered("n", i), .cores = 1024), NULL));
	EXPECT_EQ(-1, ktally_define(alice, INFO("a", "more"), NULL));
	EXPECT_TRUE(failed_with(EDQUOT, "16384 counters for one user is reached; \"ktally prune"));
	EXPECT_EQ(0, ktally_define(bob, INFO("a", "more"), NULL));
	EXPECT_EQ(0, ktally_define(alice, INFO("a", "more"), NULL));
	EXPECT_EQ(16384, prune_as(alice, ALICE));
	EXPECT_EQ(0, ktally_define(alice, INFO("a", "again"), NULL));
}

TEST(one_user_cannot_use_up_the_providers)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), last = -1;

	allow_many_files();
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

TEST(one_user_cannot_use_up_the_backends)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE);
	char why[KTALLY_WHY_SIZE];
	struct ktally_backend_create *create =
		REQUEST(ktally_backend_create, .req.why = ADDRESS(why), .name = ADDRESS("unit"));

	for (int i = 0; i < 64; i++)
		ASSERT_GE(ioctl(alice, KTALLY_IOC_BACKEND, create), 0);
	EXPECT_EQ(-1, ioctl(alice, KTALLY_IOC_BACKEND, create));
	EXPECT_NE(NULL, strstr(why, "the limit of 64 backends for one user is reached; end some"));
	EXPECT_GE(ioctl(open_as(fd, BOB), KTALLY_IOC_BACKEND, create), 0);
}

TEST(a_request_that_is_too_large_names_its_limit)
{
	int fd = open_fresh(), capture = ktally_capture_open(fd, OPTIONS(.ring_size = 1));
	static char patterns[KTALLY_PATTERNS_SIZE], why[KTALLY_WHY_SIZE];
	int backend = ioctl(fd, KTALLY_IOC_BACKEND,
			    REQUEST(ktally_backend_create, .name = ADDRESS("unit")));
	const struct {
		int fd;
		unsigned int number;
		void *request;
		const char *words;
	} cases[] = {
		{ fd, KTALLY_IOC_READ, REQUEST(ktally_read, .count = 131073), "131072 counters" },
		{ fd, KTALLY_IOC_BACKEND, REQUEST(ktally_backend_create, .nr_entries = 4097),
		  "4096 counters" },
		{ backend, KTALLY_IOC_PUSH, REQUEST(ktally_push, .count = 4097), "4096 values" },
		{ capture, KTALLY_IOC_SELECT,
		  REQUEST(ktally_select, .patterns_size = sizeof(patterns) + 1), "1048576 bytes" },
		{ capture, KTALLY_IOC_SELECT,
		  REQUEST(ktally_select, .patterns = ADDRESS(patterns), .patterns_size = 65537),
		  "65536 patterns" },
		{ capture, KTALLY_IOC_SELECT,
		  REQUEST(ktally_select, .req.flags = KTALLY_SELECT_PER_JOB, .period_ns = HOUR,
			  .patterns = ADDRESS("a.*"), .patterns_size = 4), "128 counters" },
	};

	ASSERT_EQ(0, ktally_define(fd, INFO("a", "wide", .cores = 129), NULL));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		((struct ktally_request *)cases[i].request)->why = ADDRESS(why);
		EXPECT_EQ(-1, ioctl(cases[i].fd, cases[i].number, cases[i].request));
		EXPECT_EQ(E2BIG, errno);
		EXPECT_NE(NULL, strstr(why, cases[i].words));
	}
}

TEST(a_user_who_counted_nothing_holds_nothing)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE);

	ASSERT_EQ(0, join_at(alice, KTALLY_ID_INFERENCES_RUN, 0));
	must_update(alice, KTALLY_ID_NETWORK_LOADS, KTALLY_UPDATE_STANDING | KTALLY_UPDATE_SET, 0);
	close(alice);
	EXPECT_TRUE(quotas_are_unused());
}

static int register_pushed(int fd)
{
	struct ktally_backend_entry row = {
		.define = { { sizeof(row.define), KTALLY_COUNTER_PUSHED }, 0, ADDRESS("test"),
			    .name = ADDRESS("pushed") }
	};

	return ioctl(fd, KTALLY_IOC_BACKEND,
		     REQUEST(ktally_backend_create, .name = ADDRESS("unit"),
			     .entries = ADDRESS(&row), .nr_entries = 1));
}

TEST(a_backend_that_gets_no_descriptor_is_not_registered)
{
	int fd = open_fresh();

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }));
	EXPECT_EQ(-1, register_pushed(fd));
	EXPECT_EQ(EMFILE, errno);
	EXPECT_EQ(NULL, ktally_lookup(fd, "test.pushed"));
	EXPECT_EQ(0, total_of(fd, "armnn_runtime.backends_registered"));
}

/* Each is more than fits in a ring of 64 KiB. */
static void flood_with_objects(int fd)
{
	must_trace(fd);
	for (int i = 0; i < 2000; i++)
		MUST(!declare_label(fd, 64, 1, NULL));
	MUST(!ioctl(fd, KTALLY_IOC_FORGET, REQUEST(ktally_declare, .owner = 1)));
}

static void flood_with_reports(int fd)
{
	int backend = register_pushed(fd);
	struct ktally_value value = { 0 };

	for (int i = 0; i < 2500; i++)
		MUST(!ioctl(backend, KTALLY_IOC_PUSH,
			    REQUEST(ktally_push, .values = ADDRESS(&value), .count = 1)));
	close(backend);
}

TEST(a_user_cannot_push_the_samples_out_of_roots_capture)
{
	void (*const floods[])(int fd) = { flood_with_objects, flood_with_reports };
	int fd = open_fresh();

	for (size_t i = 0; i < ARRAY_SIZE(floods); i++) {
		struct recording roots;

		start(&roots, fd, "*", HOUR,
		      OPTIONS(.flags = KTALLY_CAPTURE_SPANS, .ring_size = 65536));
		floods[i](open_as(fd, ALICE));
		/* Selecting takes a sample. */
		ASSERT_EQ(0, select_one(roots.fd, "*", HOUR));
		EXPECT_EQ(0, status_of(&roots).loss.lost);
		close(roots.fd);
		ktally_reader_free(roots.reader);
	}
}

FIXTURE(cgroup) {
	int fd;
};

FIXTURE_SETUP(cgroup)
{
	self->fd = open_as(open_fresh(), ALICE);
	enter_cgroup();
}

FIXTURE_TEARDOWN(cgroup)
{
	leave_cgroup();
}

/* Each takes 8 MiB or more. */
static void take_a_ring(int fd)
{
	MUST(ktally_capture_open(fd, OPTIONS(.ring_size = 8 << 20)) >= 0);
}

static void take_thread_rings(int fd)
{
	for (int i = 0; i < 32; i++)
		map_thread_ring(fd);
}

static void take_objects(int fd)
{
	must_trace(fd);
	for (int i = 0; i < 8192; i++)
		MUST(!declare_label(fd, KTALLY_MAX_OBJECT_SIZE, 0, NULL));
}

/* One counter in each slab, so that the shares weigh next to nothing. */
static void take_slabs(int fd)
{
	uint32_t ids[KTALLY_MAX_SLABS], size = slab_size(fd);

	for (int i = 0; i < KTALLY_MAX_SLABS; i++)
		ids[i] = must_define(fd, numbered("slab", i));
	for (size_t taken = 0; taken < 8 << 20; taken += KTALLY_MAX_SLABS * size) {
		int provider = open_as(fd, ALICE);

		for (int i = 0; i < KTALLY_MAX_SLABS; i++)
			MUST(!join_at(provider, ids[i], i * KTALLY_SLAB_SLOTS));
	}
}

/* Each text needs a block of 4 KiB, and so outweighs the files, which debugfs charges anyway. */
static void take_definitions(int fd)
{
	static char description[KTALLY_DESCRIPTION_SIZE];

	memset(description, 'x', sizeof(description) - 1);
	for (int i = 0; i < 2048; i++)
		MUST(!ktally_define(fd, INFO("test", numbered("n", i), description), NULL));
}

static long long kib_charged_for(void (*take)(int fd), int fd)
{
	long long before = cgroup_kib();

	take(fd);
	return cgroup_kib() - before;
}

/* That line came with it, in Linux 5.11. */
static bool can_charge_mapped_pages(void)
{
	char *statistics = read_file(CGROUP "/memory.stat");
	bool can = strstr(statistics, "pagetables");

	free(statistics);
	return can;
}

TEST_F(cgroup, pays_for_objects_and_definitions)
{
	EXPECT_GE(kib_charged_for(take_objects, self->fd), 6144);
	EXPECT_GE(kib_charged_for(take_definitions, self->fd), 6144);
}

TEST_F(cgroup, pays_for_rings_and_slabs)
{
	if (!can_charge_mapped_pages())
		SKIP(return, "this kernel cannot map a page that is charged");
	EXPECT_GE(kib_charged_for(take_a_ring, self->fd), 6144);
	EXPECT_GE(kib_charged_for(take_thread_rings, self->fd), 6144);
	EXPECT_GE(kib_charged_for(take_slabs, self->fd), 6144);
}

/* A kernel that minds says so when the pages are unmapped, which fails the guest. */
TEST_F(cgroup, lets_its_processes_count)
{
	count_in_child("hits", 3);
	EXPECT_EQ(3, total_of(ktally_open(), "test.hits"));
}

TEST_F(cgroup, refuses_a_ring_that_it_cannot_pay_for_and_kills_no_one)
{
	if (!can_charge_mapped_pages())
		SKIP(return, "this kernel cannot map a page that is charged");
	write_file(CGROUP "/memory.max", "16M");
	EXPECT_EQ(-1, ktally_capture_open(self->fd, OPTIONS(.ring_size = 32 << 20)));
	EXPECT_TRUE(failed_with(ENOMEM, "no memory for a ring of 32768 KiB"));
	EXPECT_TRUE(quotas_are_unused());
}

/* The rows share one text, of which the module holds a copy for each until it refuses them. */
TEST_F(cgroup, pays_for_the_copy_of_a_request)
{
	static struct ktally_backend_entry rows[1280];
	static char text[4096];

	/* That file came just after memory.high began to act within a system call. */
	if (access(CGROUP "/memory.peak", F_OK))
		SKIP(return, "this kernel's cgroups do not show a charge that ends with the call");
	memset(text, 'x', sizeof(text) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		rows[i].define = *REQUEST(ktally_define, .name = ADDRESS(text),
					  .units = ADDRESS(text));
	write_file(CGROUP "/memory.high", "8M");
	EXPECT_EQ(-1, ioctl(self->fd, KTALLY_IOC_BACKEND,
			    REQUEST(ktally_backend_create, .entries = ADDRESS(rows),
				    .nr_entries = ARRAY_SIZE(rows))));
	EXPECT_GT(number_after(CGROUP "/memory.events", "high "), 0);
}

TEST_HARNESS_MAIN
