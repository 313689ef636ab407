// SPDX-License-Identifier: GPL-2.0
/* A real-time thread's first span, new names and exit never wait for another process. */
#include "neighbour.h"

#define PRIORITY	80
#define NR_THREADS	24
/* Threads start both while the neighbour runs and while it is held up. */
#define GAP_US(round)	((round) % 4 == 3 ? STALL_MS * 1000 / 3 : 1300)

enum step { FIRST_SPAN, NEW_NAME, EXIT, NR_STEPS };

static const char *const step_names[] = { "first span", "new name", "exit" };

struct timings {
	uint64_t worst_ns[NR_STEPS];
	unsigned int sleeps[NR_STEPS];
	enum step step;
	uint64_t step_began;
};

static void end_step(struct timings *timings)
{
	uint64_t now = now_ns();

	timings->worst_ns[timings->step] =
		MAX(timings->worst_ns[timings->step], now - timings->step_began);
	timings->step = (timings->step + 1) % NR_STEPS;
	timings->step_began = now;
}

static void *take_steps(void *context)
{
	struct timings *timings = context;
	static int names;

	timings->step_began = now_ns();
	ktally_span_end(ktally_span_begin("test", "known"));
	end_step(timings);
	ktally_span_end(ktally_span_begin("test", numbered("name", names++)));
	end_step(timings);
	return NULL;
}

/* The thread has the higher priority on the same CPU, so the caller runs only if it sleeps. */
static void time_one_thread(struct timings *timings)
{
	pthread_attr_t attributes;
	pthread_t thread;

	MUST(!pthread_attr_init(&attributes) &&
	     !pthread_attr_setstacksize(&attributes, 1 << 18) &&
	     !pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED) &&
	     !pthread_attr_setschedpolicy(&attributes, SCHED_FIFO) &&
	     !pthread_attr_setschedparam(&attributes, &(struct sched_param){ PRIORITY }));
	MUST(!pthread_create(&thread, &attributes, take_steps, timings));
	if (pthread_tryjoin_np(thread, NULL)) {
		timings->sleeps[timings->step]++;
		MUST(!pthread_join(thread, NULL));
	}
	end_step(timings);
}

static struct timings time_threads(const struct neighbour *neighbour)
{
	struct timings timings = { 0 };

	set_priority(PRIORITY - 1);
	release_neighbour(neighbour);
	for (int round = 0; round < NR_THREADS; round++) {
		usleep(GAP_US(round));
		time_one_thread(&timings);
	}
	set_priority(0);
	return timings;
}

TEST_F(neighbour, a_real_time_thread_takes_under_1ms_and_never_sleeps)
{
	/* There the kernel's own spinlocks sleep, though only while they boost their holder. */
	bool preempt_rt = !access("/sys/kernel/realtime", F_OK);
	struct recording capture;

	/* A flight recorder has room for the neighbour's spans too. */
	start(&capture, self->fd, "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_FLIGHT));
	ktally_span_end(ktally_span_begin("test", "known"));
	ASSERT_TRUE(ktally_is_listening());
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		struct neighbour neighbour = start_neighbour(&workloads[i], variant->obstacle);
		struct timings timings = time_threads(&neighbour);

		stop_neighbour(&neighbour);
		for (int step = 0; step < NR_STEPS; step++) {
			EXPECT_TRUE(timings.worst_ns[step] < MS &&
				    (preempt_rt || !timings.sleeps[step]))
				TH_LOG("the neighbour %s: %s slept %u times and took up to %llu us",
				       workloads[i].name, step_names[step], timings.sleeps[step],
				       timings.worst_ns[step] / US);
		}
	}
	finish(&capture);
	EXPECT_EQ(0, capture.causes.spans_without_ring);
}

TEST_HARNESS_MAIN
