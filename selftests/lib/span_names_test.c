// SPDX-License-Identifier: GPL-2.0
/* The names of spans: long ones, a forked child's, and those that the module refuses. */
#include <sys/resource.h>

#include "traced.h"

static size_t count_objects(const struct recording *recording, enum ktally_object_type type)
{
	size_t count = 0;

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_object *object =
			kept_of_type(recording, i, KTALLY_RECORD_OBJECT);

		count += object && object->type == type;
	}
	return count;
}

static const char *name_of_event(const struct recording *recording, size_t nth)
{
	return object_of(recording, recording->nr_kept, first_events(recording)->process,
			 KTALLY_OBJECT_NAME, nth_event(recording, nth)->name)->text + 1;
}

TEST(long_names_that_differ_anywhere_stay_apart)
{
	struct recording capture;
	char name[701] = "";

	for (size_t i = 0; i < sizeof(name) / 2; i++)
		snprintf(name + 2 * i, 3, "é");
	start_tracing(&capture, open_fresh());
	ktally_instant("", name);
	memcpy(name + 400, "è", 2);
	ktally_instant("", name);
	name[254] = 'x';
	name[255] = '\0';
	ktally_instant("", name);
	finish(&capture);
	EXPECT_STRNE(name_of_event(&capture, 0), name_of_event(&capture, 1));
	EXPECT_LE(strlen(name_of_event(&capture, 0)), 255);
	EXPECT_NE(NULL, strstr(name_of_event(&capture, 0), "éé...éé"));
	EXPECT_NE(NULL, strstr(name_of_event(&capture, 0), "éé #"));
	EXPECT_STREQ(name, name_of_event(&capture, 2));
}

TEST(a_long_name_takes_no_more_memory_than_a_short_one)
{
	static char name[64 << 10];
	struct rusage before, after;
	struct recording capture;

	memset(name, 'x', sizeof(name) - 1);
	start_tracing(&capture, open_fresh());
	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &before));
	for (int i = 0; i < 400; i++) {
		memcpy(name + 1000, &(uint32_t){ 0x01010101 + i % 20 + (i / 20 << 8) }, 4);
		ktally_instant("", name);
	}
	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &after));
	finish(&capture);
	EXPECT_EQ(400, count_objects(&capture, KTALLY_OBJECT_NAME));
	EXPECT_LT(after.ru_maxrss - before.ru_maxrss, 400 * 64 / 2);
}

static void literal_span(void)
{
	KTALLY_SPAN("app", "literal");
}

TEST(a_forked_child_declares_only_what_it_uses)
{
	struct recording parent, tree;
	int fd = open_fresh();
	uint64_t label;
	pid_t child;

	start_tracing(&parent, fd);
	for (int i = 0; i < 500; i++)
		ktally_instant("app", numbered("name", i));
	literal_span();
	label = ktally_timeline_label("kept");
	child = must_fork();
	if (!child) {
		kill(getpid(), SIGSTOP);
		literal_span();
		ktally_instant("app", "name7");
		literal_span();
		ktally_timeline_event(label, label);
		_exit(0);
	}
	await_hold(child);
	start(&tree, fd, "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_TREE, .pid = child));
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
	finish(&tree);
	EXPECT_STREQ("0(app:literal 0) 0!app:name7 0(app:literal 0) ", story_of(&tree));
	EXPECT_EQ(2, count_objects(&tree, KTALLY_OBJECT_NAME));
	EXPECT_EQ(1, count_objects(&tree, KTALLY_OBJECT_LABEL));
}

/* Return a descriptor that holds all of this user's quota for names. */
static int use_up_quota(void)
{
	struct ktally_trace trace = { .req.size = sizeof(trace) };
	union {
		struct ktally_record_object object;
		char bytes[KTALLY_MAX_OBJECT_SIZE];
	} record = { .bytes = { 0 } };
	struct ktally_declare request = { { sizeof(request) }, .record = (uintptr_t)&record };
	int fd = ktally_open();

	MUST(fd >= 0 && !syscall(SYS_ioctl, fd, KTALLY_IOC_TRACE, &trace));
	record.object.head = (struct ktally_record){ sizeof(record), KTALLY_RECORD_OBJECT };
	while (!syscall(SYS_ioctl, fd, KTALLY_IOC_DECLARE, &request))
		;
	record.object.head.size = sizeof(record.object);
	while (!syscall(SYS_ioctl, fd, KTALLY_IOC_DECLARE, &request))
		;
	MUST(errno == EDQUOT);
	return fd;
}

TEST(a_refused_name_is_declared_once_there_is_room)
{
	struct recording refused, later;
	int fd = open_fresh(), holder = use_up_quota();

	start_tracing(&refused, fd);
	literal_span();
	close(holder);
	finish(&refused);
	EXPECT_GE(refused.loss.left_out, 1);
	/* The library waits 10 ms before it asks again. */
	usleep(20000);
	start_tracing(&later, fd);
	literal_span();
	finish(&later);
	EXPECT_STREQ("0(app:literal 0) ", story_of(&later));
}

TEST_HARNESS_MAIN
