// SPDX-License-Identifier: GPL-2.0
/* Rings that one process writes for another's threads. */
#include <sys/prctl.h>

#include "raw.h"
#include "traced.h"

#define NOBODY 65534

static int open_ring(int fd, pid_t pid, pid_t tid)
{
	struct ktally_new_thread request = { .req.size = sizeof(request), .pid = pid, .tid = tid };

	return ioctl(fd, KTALLY_IOC_THREAD, &request);
}

static void relay_instant(int ring, const struct ktally_trace *layout, uint64_t time)
{
	char *map = must_map(ring, layout->ring_map_size, READ_WRITE, 0);

	*(struct ktally_event *)(map + layout->events_offset) =
		(struct ktally_event){ .type = KTALLY_EVENT_INSTANT, .value = time };
	__atomic_store_n(&((struct ktally_thread_head *)map)->head, 1, __ATOMIC_RELEASE);
	MUST(!munmap(map, layout->ring_map_size) && !close(ring));
}

static pid_t start_subject(void)
{
	pid_t pid = must_fork();

	if (!pid) {
		prctl(PR_SET_NAME, "subject");
		hold_on();
	}
	await_hold(pid);
	return pid;
}

TEST(events_have_the_subjects_ids_and_times_from_before_the_ring)
{
	const struct ktally_record_events *first, *last;
	pid_t subject = start_subject();
	struct ktally_trace layout;
	struct recording capture;
	uint64_t before, after;
	int fd = open_fresh();

	start_tracing(&capture, fd);
	before = now_ns();
	layout = must_trace(fd);
	after = now_ns();
	relay_instant(open_ring(fd, subject, subject), &layout, after);
	relay_instant(open_ring(fd, subject, getpid()), &layout, 1);
	finish(&capture);
	kill_and_reap(subject);

	first = first_events(&capture);
	EXPECT_EQ(subject, first->pid);
	EXPECT_EQ(subject, first->tid);
	EXPECT_STREQ("subject", first->process_comm);
	EXPECT_EQ(after, first->events[0].value);
	last = last_events(&capture);
	EXPECT_EQ(subject, last->pid);
	EXPECT_EQ(0, last->tid);
	for (size_t i = 0; i < capture.nr_kept; i++) {
		last = kept_of_type(&capture, i, KTALLY_RECORD_EVENTS);
		if (last && nr_events_in(last))
			EXPECT_GE(last->events[0].value, before);
	}
}

TEST(only_a_living_process_of_the_same_user_can_be_named)
{
	int fd = open_fresh(), unprivileged = open_as(fd, NOBODY);
	pid_t subject = start_subject();

	must_trace(fd);
	must_trace(unprivileged);
	EXPECT_EQ(-1, open_ring(unprivileged, subject, subject));
	EXPECT_EQ(EPERM, errno);
	EXPECT_EQ(-1, open_ring(fd, 0, subject));
	EXPECT_EQ(EINVAL, errno);
	kill_and_reap(subject);
	EXPECT_EQ(-1, open_ring(fd, subject, subject));
	EXPECT_EQ(ESRCH, errno);
}

TEST_HARNESS_MAIN
