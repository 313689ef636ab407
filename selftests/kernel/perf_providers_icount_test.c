// SPDX-License-Identifier: GPL-2.0
/* Per-task events on a counter that has many providers. */
#include "perf_open.h"

#define PROVIDERS	40
#define MANY_EVENTS	400

/* Each is a process that has added to the counter, and stays until this one ends. */
static void start_providers(int count)
{
	while (count--) {
		pid_t pid = must_fork();

		if (!pid) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			ktally_inc(must_register("hits", KTALLY_COUNTER));
			hold_on();
		}
		await_hold(pid);
	}
}

/* It adds 1 at once and again each time that it is continued, and stops after each. */
static pid_t start_stepper(void)
{
	pid_t pid = must_fork();

	if (!pid) {
		struct ktally_counter *hits = must_register("hits", KTALLY_COUNTER);

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;) {
			ktally_inc(hits);
			raise(SIGSTOP);
		}
	}
	await_hold(pid);
	return pid;
}

TEST(counts_are_exact_as_providers_come_and_go)
{
	struct perf_event_attr attr = event_of("ktally", must_define(open_fresh(), "hits"));
	pid_t steppers[PROVIDERS];
	int64_t expected = 0;
	int event;

	start_providers(3);
	attr.inherit = 1;
	event = open_event(attr, 0, ANY_CPU, NO_GROUP);
	for (int i = 0; i < PROVIDERS; i++, expected++)
		steppers[i] = start_stepper();
	/* In steps of 7, so that each leaves from another place among the rest. */
	for (int round = 0; round < PROVIDERS; round++) {
		kill_and_reap(steppers[round * 7 % PROVIDERS]);
		for (int later = round + 1; later < PROVIDERS; later += 3, expected++) {
			MUST(!kill(steppers[later * 7 % PROVIDERS], SIGCONT));
			await_hold(steppers[later * 7 % PROVIDERS]);
		}
		ASSERT_EQ(expected, count_of(event));
	}
}

/* The events that were on all the time, of @count that are open together. */
static int never_multiplexed(uint32_t id, int count)
{
	struct perf_event_attr attr = event_of("ktally", id);
	int events[MANY_EVENTS], whole = 0;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (int i = 0; i < count; i++)
		events[i] = open_event(attr, 0, ANY_CPU, NO_GROUP);
	for (uint64_t end = now_ns() + 50 * MS; now_ns() < end;)
		;
	for (int i = 0; i < count; i++) {
		struct { uint64_t count, enabled, running; } reading;

		MUST(read(events[i], &reading, sizeof(reading)) == sizeof(reading));
		whole += reading.running == reading.enabled;
	}
	for (int i = 0; i < count; i++)
		close(events[i]);
	return whole;
}

TEST(too_much_work_is_multiplexed)
{
	uint32_t id = must_define(open_fresh(), "hits");

	start_providers(100);
	EXPECT_EQ(8, never_multiplexed(id, 8));
	EXPECT_LT(never_multiplexed(id, MANY_EVENTS), MANY_EVENTS / 2);
}

TEST_HARNESS_MAIN
