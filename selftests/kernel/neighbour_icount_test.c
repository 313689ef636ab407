// SPDX-License-Identifier: GPL-2.0
/* No other user's process, however it is held up in a request, makes a program lose spans. */
#include "neighbour.h"

#define SPANS_EACH_MS	100
#define DURATION_MS	(2 * STALL_MS + 20)

static void make_span(void)
{
	KTALLY_SPAN("test", "steady");
}

/* The deadlines are absolute, so the rate holds after a delay too. */
static void make_steady_spans(void)
{
	uint64_t due = now_ns();

	for (int ms = 0; ms < DURATION_MS; ms++) {
		for (int i = 0; i < SPANS_EACH_MS; i++)
			make_span();
		due += MS;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / SECOND, due % SECOND }, NULL);
	}
}

/* The program is a child, so that the neighbour is outside the recorded tree. */
static void record_steady_spans(struct recording *capture, int fd,
				const struct neighbour *neighbour, int priority)
{
	pid_t pid = must_fork();

	if (!pid) {
		raise(SIGSTOP);
		make_span();
		set_priority(priority);
		release_neighbour(neighbour);
		make_steady_spans();
		_exit(0);
	}
	await_hold(pid);
	start(capture, fd, "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_TREE, .pid = pid));
	MUST(!kill(pid, SIGCONT) && !reap(pid));
}

TEST_F(neighbour, 100000_spans_a_second_all_arrive)
{
	/* What pre-empts the neighbour must not also pre-empt the program, on this one CPU. */
	int priority = variant->obstacle == PREEMPTED ? OBSTACLE_PRIORITY + 1 : 0;

	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		struct neighbour neighbour = start_neighbour(&workloads[i], variant->obstacle);
		struct recording capture;

		record_steady_spans(&capture, self->fd, &neighbour, priority);
		stop_neighbour(&neighbour);
		finish(&capture);
		EXPECT_EQ(1 + DURATION_MS * SPANS_EACH_MS,
			  census_of(&capture).of_type[KTALLY_EVENT_END])
			TH_LOG("spans were lost while the neighbour %s", workloads[i].name);
		EXPECT_EQ(0, capture.loss.lost_spans);
	}
}

TEST_HARNESS_MAIN
