// SPDX-License-Identifier: GPL-2.0
/* The directory, through its ioctls. */
#include "definitions.h"
#include "support.h"

static struct ktally_info info_of(int fd)
{
	struct ktally_info info;

	MUST(!ktally_get_info(fd, &info));
	return info;
}

TEST(starts_with_the_five_builtins)
{
	static const char *const expected[][3] = {
		{ "armnn_runtime.network_loads", "Network loads", "networks" },
		{ "armnn_runtime.network_unloads", "Network unloads", "networks" },
		{ "armnn_runtime.backends_registered", "Backends registered", "backends" },
		{ "armnn_runtime.backends_unregistered", "Backends unregistered", "backends" },
		{ "armnn_runtime.inferences_run", "Inferences run", "inferences" },
	};
	int fd = open_fresh();

	EXPECT_EQ(5, info_of(fd).nr_counters);
	for (uint32_t id = 0; id < 5; id++) {
		struct ktally_entry *entry = ktally_lookup_id(fd, id);

		MUST(entry);
		EXPECT_STREQ(expected[id][0], entry->info.key);
		EXPECT_STREQ(expected[id][1], entry->info.name);
		EXPECT_STREQ(expected[id][2], entry->info.units);
		EXPECT_EQ(entry->info.description,
			  strstr(entry->info.description, "The number of "));
		EXPECT_STREQ("ArmNN_Runtime", entry->info.category);
		EXPECT_EQ(KTALLY_COUNTER, entry->info.kind);
		EXPECT_EQ(0, entry->value);
		free(entry);
	}
}

TEST(keeps_every_field)
{
	static const struct ktally_counter_info info = {
		"NPU", " Read bytes ", "From DRAM ✓\nin bursts", "B/s", KTALLY_GAUGE, KTALLY_STEP,
		{ -16, 3 }, "Unit 0", 3, "Bus"
	};
	int fd = open_fresh();
	struct ktally_entry *entry;
	uint32_t id;

	ASSERT_EQ(0, ktally_define(fd, &info, &id));
	entry = ktally_lookup(fd, "npu.unit_0.read_bytes.core2");
	MUST(entry);
	EXPECT_EQ(id + 2, entry->id);
	EXPECT_EQ(2, entry->core);
	EXPECT_EQ(3, entry->info.cores);
	EXPECT_STREQ("NPU", entry->info.category);
	EXPECT_STREQ("Read bytes", entry->info.name);
	EXPECT_STREQ(info.description, entry->info.description);
	EXPECT_STREQ("B/s", entry->info.units);
	EXPECT_STREQ("Unit 0", entry->info.device);
	EXPECT_STREQ("Bus", entry->info.set);
	EXPECT_EQ(KTALLY_GAUGE, entry->info.kind);
	EXPECT_EQ(KTALLY_STEP, entry->info.interpolation);
	EXPECT_EQ(-16, entry->info.multiplier.numerator);
	EXPECT_EQ(3, entry->info.multiplier.denominator);
	free(entry);

	EXPECT_EQ(NULL, ktally_lookup(fd, "npu.unit_0.read_bytes"));
	EXPECT_TRUE(failed_with(ENOENT, ".core0 to .core2"));
	EXPECT_EQ(NULL, ktally_lookup_id(fd, id + 3));
}

TEST(a_refusal_leaves_nothing_behind)
{
	int fd = open_fresh();
	uint32_t id = must_define(fd, "before");
	struct ktally_info before = info_of(fd), after;

	for (size_t i = 0; i < ARRAY_SIZE(bad_definitions); i++) {
		EXPECT_EQ(-1, ktally_define(fd, &bad_definitions[i].info, NULL));
		EXPECT_TRUE(failed_with(bad_definitions[i].error, bad_definitions[i].words));
	}
	after = info_of(fd);
	EXPECT_EQ(0, memcmp(&before, &after, sizeof(before)));
	EXPECT_EQ(id + 1, must_define(fd, "after"));
}

TEST(a_core_key_cannot_be_taken_twice)
{
	int fd = open_fresh();

	ASSERT_EQ(0, ktally_define(fd, INFO("a", "core1", .device = "b"), NULL));
	EXPECT_EQ(-1, ktally_define(fd, INFO("a", "b", .cores = 2), NULL));
	EXPECT_EQ(EEXIST, errno);
	ASSERT_EQ(0, ktally_define(fd, INFO("a", "c", .cores = 2), NULL));
	EXPECT_EQ(-1, ktally_define(fd, INFO("a", "c", .cores = 2, .key = "a.c.core1"), NULL));
	EXPECT_TRUE(failed_with(EEXIST, "the key"));
}

TEST(a_program_fills_in_a_bare_definition)
{
	int fd = open_fresh();
	uint32_t id = must_define(fd, "hits");
	struct ktally_entry *entry;

	ASSERT_NE(NULL, ktally_counter_register(INFO("test", "hits", "About", "frames")));
	entry = ktally_lookup_id(fd, id);
	MUST(entry);
	EXPECT_STREQ("frames", entry->info.units);
	EXPECT_STREQ("About", entry->info.description);
	free(entry);
}

static int print_group(const struct ktally_record_group *group, void *stream)
{
	return fprintf(stream, "%u:%s:%u:%u ", group->type, group->name, group->size,
		       group->counters) < 0;
}

static const char *groups_of(int fd)
{
	static char text[256];
	FILE *stream = fmemopen(text, sizeof(text), "w");

	MUST(stream && !ktally_list_groups(fd, print_group, stream) && !fclose(stream));
	return text;
}

TEST(lists_categories_devices_and_sets)
{
	int fd = open_fresh();

	ASSERT_EQ(0, ktally_define_group(fd, KTALLY_GROUP_CATEGORY, " empty ", 0));
	ASSERT_EQ(0, ktally_define_group(fd, KTALLY_GROUP_DEVICE, "npu", 4));
	ASSERT_EQ(0, ktally_define_group(fd, KTALLY_GROUP_SET, "bus", 2));
	ASSERT_EQ(0, ktally_define(fd, INFO("ai", "a", .device = "npu", .set = "bus"), NULL));
	ASSERT_EQ(0, ktally_define(fd, INFO("ai", "b", .device = "gpu", .cores = 3), NULL));

	EXPECT_EQ(-1, ktally_define(fd, INFO("new", "c", .device = "npu", .cores = 5), NULL));
	EXPECT_TRUE(failed_with(ERANGE, "has 4 cores, not 5"));
	EXPECT_EQ(-1, ktally_define_group(fd, KTALLY_GROUP_DEVICE, "npu", 8));
	EXPECT_TRUE(failed_with(EEXIST, "size 4"));
	EXPECT_EQ(-1, ktally_define_group(fd, KTALLY_GROUP_DEVICE, "gpu", 2));
	EXPECT_EQ(-1, ktally_define_group(fd, KTALLY_GROUP_SET, "", 1));
	EXPECT_EQ(-1, ktally_define_group(fd, KTALLY_NR_GROUP_TYPES, "x", 0));

	EXPECT_STREQ("0:ArmNN_Runtime:0:5 0:empty:0:0 1:npu:4:1 2:bus:2:1 0:ai:0:2 1:gpu:3:1 ",
		     groups_of(fd));
	EXPECT_EQ(3, info_of(fd).nr_groups[KTALLY_GROUP_CATEGORY]);
	EXPECT_EQ(2, info_of(fd).nr_groups[KTALLY_GROUP_DEVICE]);
	EXPECT_EQ(1, info_of(fd).nr_groups[KTALLY_GROUP_SET]);
	ASSERT_EQ(0, ktally_reset(fd));
	EXPECT_STREQ("0:ArmNN_Runtime:0:5 ", groups_of(fd));
}

struct census {
	int64_t last_id;
	int count, stop_at;
};

static int count_in_order(const struct ktally_entry *entry, void *context)
{
	struct census *census = context;

	MUST(entry->id > census->last_id);
	census->last_id = entry->id;
	return ++census->count == census->stop_at ? 7 : 0;
}

TEST(enumerates_a_large_directory)
{
	struct census all = { .last_id = -1 }, some = { .last_id = -1, .stop_at = 3 };
	int fd = open_fresh();

	for (int i = 0; i < 16; i++)
		ASSERT_EQ(0, ktally_define(fd, INFO("a", numbered("n", i), .cores = 1024), NULL));
	EXPECT_EQ(0, ktally_list(fd, count_in_order, &all));
	EXPECT_EQ(16389, all.count);
	EXPECT_EQ(16389, info_of(fd).nr_counters);
	EXPECT_EQ(7, ktally_list(fd, count_in_order, &some));
	EXPECT_EQ(3, some.count);
}

TEST(wakes_a_poller_when_it_changes)
{
	int fd = open_fresh(), watcher = ktally_open();
	uint64_t generation;
	pid_t child;

	EXPECT_FALSE(is_readable(watcher, 0));
	child = must_fork();
	if (!child) {
		usleep(50000);
		must_define(fd, "news");
		_exit(0);
	}
	EXPECT_TRUE(is_readable(watcher, -1));
	ASSERT_EQ(0, reap(child));
	ASSERT_EQ(8, read(watcher, &generation, sizeof(generation)));
	EXPECT_EQ(info_of(fd).generation, generation);

	must_define(fd, "news");
	EXPECT_FALSE(is_readable(watcher, 0));
	ASSERT_EQ(0, fcntl(watcher, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-1, read(watcher, &generation, sizeof(generation)));
	EXPECT_EQ(EAGAIN, errno);
	ASSERT_EQ(0, ktally_reset(fd));
	EXPECT_TRUE(is_readable(watcher, 0));
}

TEST(prunes_what_has_no_provider_and_never_reuses_an_id)
{
	static const char *const patterns[] = { "test.g*", "test.live", "armnn_runtime.*" };
	int fd = open_fresh();
	uint32_t pruned, in_use, old_id;

	count_in_child("gone", 9);
	must_register("live", KTALLY_COUNTER);
	must_define(fd, "unmatched");
	EXPECT_EQ(9, total_of(fd, "test.gone"));
	old_id = look_up(fd, "test.gone").id;

	ASSERT_EQ(0, ktally_prune(fd, patterns, ARRAY_SIZE(patterns), &pruned, &in_use));
	EXPECT_EQ(1, pruned);
	EXPECT_EQ(1, in_use);
	EXPECT_EQ(7, info_of(fd).nr_counters);
	EXPECT_EQ(NULL, ktally_lookup_id(fd, old_id));
	EXPECT_EQ(old_id + 3, must_define(fd, "gone"));
	EXPECT_EQ(0, total_of(fd, "test.gone"));
}

TEST_HARNESS_MAIN
