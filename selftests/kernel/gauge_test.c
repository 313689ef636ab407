// SPDX-License-Identifier: GPL-2.0
/* A gauge has a value only while somebody in the reader's scope provides one. */
#include <inttypes.h>
#include <sys/ioctl.h>

#include "recording.h"

#define KEY	"test.level"
#define ABSENT	INT64_MIN
#define SET_BY_HAND (KTALLY_UPDATE_SET | KTALLY_UPDATE_STANDING)

static int64_t level_of(struct ktally_value value)
{
	return value.flags & KTALLY_VALUE_ABSENT ? ABSENT : value.value;
}

/* By KTALLY_IOC_READ, with which the counter's record must agree. */
static int64_t read_level(int fd)
{
	struct ktally_entry *entry = ktally_lookup(fd, KEY);
	struct ktally_value value;

	MUST(entry);
	value = (struct ktally_value){ .id = entry->id };
	MUST(!ktally_read_totals(fd, &value, 1));
	MUST(level_of(value) == (entry->flags & KTALLY_COUNTER_ABSENT ? ABSENT : entry->value));
	free(entry);
	return level_of(value);
}

static uint32_t define_gauge(int fd)
{
	uint32_t id;

	MUST(!ktally_define(fd, INFO(.category = "test", .name = "level", .kind = KTALLY_GAUGE),
			    &id));
	return id;
}

/* Stop the capture, and give its levels in order, with one word for each run of equal ones. */
static const char *sampled_levels(struct recording *recording)
{
	static char text[256];
	const struct ktally_record *record;
	int64_t last = 0;
	int used = 0;

	MUST(!ktally_capture_stop(recording->fd));
	while (ktally_reader_next(recording->reader, &record) > 0) {
		int64_t level;

		if (record->type != KTALLY_RECORD_SAMPLE || !ktally_sample_count(record))
			continue;
		level = level_of(((const struct ktally_record_sample *)record)->values[0]);
		if (used && level == last)
			continue;
		MUST(used < 200);
		used += sprintf(text + used, level == ABSENT ? " absent" : " %" PRId64, level);
		last = level;
	}
	return text + 1;
}

static pid_t hold_gauge(const int64_t *level)
{
	pid_t pid = must_fork();

	if (!pid) {
		struct ktally_counter *gauge = must_register("level", KTALLY_GAUGE);

		if (level)
			ktally_set(gauge, *level);
		hold_on();
	}
	await_hold(pid);
	return pid;
}

/* With one provider a tick follows its plan, and with two it walks their list. */
TEST(ticks_see_no_level_before_the_first_update_or_after_the_end)
{
	int fd = open_fresh();

	define_gauge(fd);
	for (int idle = 0; idle < 2; idle++) {
		struct recording recording;
		pid_t bystander, provider;

		start(&recording, fd, KEY, 2 * MS, NULL);
		bystander = hold_gauge(NULL);
		await_samples(&recording, 3);
		EXPECT_EQ(ABSENT, read_level(fd));
		if (!idle)
			kill_and_reap(bystander);
		provider = hold_gauge(&(int64_t){ 45 });
		await_samples(&recording, 3);
		EXPECT_EQ(45, read_level(fd));
		kill_and_reap(provider);
		await_samples(&recording, 3);
		EXPECT_EQ(ABSENT, read_level(fd));
		EXPECT_STREQ("absent 45 absent", sampled_levels(&recording));
		if (idle)
			kill_and_reap(bystander);
	}
}

TEST(any_update_gives_a_level_even_of_zero)
{
	int fd = open_fresh();
	struct ktally_counter *gauge = must_register("level", KTALLY_GAUGE);
	struct recording recording;

	start(&recording, fd, KEY, 2 * MS, NULL);
	await_samples(&recording, 3);
	ktally_add(gauge, 0);
	await_samples(&recording, 3);
	EXPECT_EQ(0, read_level(fd));
	ktally_sub(gauge, 5);
	EXPECT_STREQ("absent 0 -5", sampled_levels(&recording));
}

TEST(a_forked_child_provides_no_level_until_it_updates)
{
	int fd = open_fresh(), other_user = open_as(fd, 1000);
	struct ktally_counter *gauge = must_register("level", KTALLY_GAUGE);
	struct recording recording;
	pid_t child;

	ktally_set(gauge, 45);
	child = must_fork();
	if (!child) {
		kill(getpid(), SIGSTOP);
		ktally_set(gauge, 7);
		hold_on();
	}
	await_hold(child);
	start(&recording, fd, KEY, 2 * MS, OPTIONS(.flags = KTALLY_CAPTURE_TREE, .pid = child));
	await_samples(&recording, 3);
	kill(child, SIGCONT);
	await_hold(child);
	EXPECT_EQ(52, read_level(fd));
	EXPECT_EQ(ABSENT, read_level(other_user));
	EXPECT_STREQ("absent 7", sampled_levels(&recording));
	kill_and_reap(child);
}

TEST(a_level_set_by_hand_is_provided_to_those_who_see_its_user)
{
	int fd = open_fresh(), setter = open_as(fd, 1000), other_user = open_as(fd, 1001);
	uint32_t id = define_gauge(fd);
	struct recording all, other;

	start(&all, fd, KEY, 2 * MS, NULL);
	start(&other, other_user, KEY, 2 * MS, NULL);
	must_update(setter, id, SET_BY_HAND, 0);
	await_samples(&all, 3);
	EXPECT_EQ(0, read_level(fd));
	EXPECT_EQ(0, read_level(setter));
	EXPECT_EQ(ABSENT, read_level(other_user));
	EXPECT_STREQ("absent 0", sampled_levels(&all));
	EXPECT_STREQ("absent", sampled_levels(&other));

	must_register("level", KTALLY_GAUGE);
	ASSERT_EQ(0, ktally_reset(fd));
	EXPECT_EQ(ABSENT, read_level(fd));
}

TEST(a_share_that_is_updated_by_ioctl_has_a_level_until_it_is_closed)
{
	int fd = open_fresh(), provider = ktally_open();

	must_update(provider, define_gauge(fd), 0, 0);
	EXPECT_EQ(0, read_level(fd));
	close(provider);
	EXPECT_EQ(ABSENT, read_level(fd));
}

TEST(a_join_that_promises_no_mark_has_a_level_at_once)
{
	int fd = open_fresh();
	struct ktally_join join = { .req.size = sizeof(join), .id = define_gauge(fd) };

	ASSERT_EQ(0, ioctl(fd, KTALLY_IOC_JOIN, &join));
	EXPECT_EQ(0, read_level(fd));
}

TEST_HARNESS_MAIN
