// SPDX-License-Identifier: GPL-2.0
/* What a per-task event adds to a context switch. Under --icount a nanosecond is an instruction. */
#include <sys/resource.h>

#include "perf_open.h"

#define BATCHES		40
#define BATCH_SIZE	16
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

/* It hands this CPU straight back. */
static void start_partner(void)
{
	move_to_cpu(0);
	if (must_fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		sched_yield();
}

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

/* Of one switch out and one back in. The cheapest batch is one that had no interrupt. */
static long long round_trip_cost(void)
{
	uint64_t least = UINT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		long before = switches_so_far();
		uint64_t start = now_ns(), spent;

		for (int i = 0; i < BATCH_SIZE; i++)
			sched_yield();
		spent = now_ns() - start;
		/* A yield does not always switch. */
		if (switches_so_far() - before == BATCH_SIZE && spent < least)
			least = spent;
	}
	MUST(least != UINT64_MAX);
	return least / BATCH_SIZE;
}

static long long cost_with(struct perf_event_attr attr)
{
	int event = open_event(attr, 0, ANY_CPU, NO_GROUP);
	long long cost = round_trip_cost();

	close(event);
	return cost;
}

TEST(an_event_costs_about_as_much_as_a_software_event)
{
	struct perf_event_attr attr = event_of("ktally", must_define(open_fresh(), "hits"));
	long long bare, software, one, hundred;

	start_partner();
	bare = round_trip_cost();
	software = cost_with((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
	}) - bare;
	start_providers(1);
	one = cost_with(attr) - bare;
	start_providers(99);
	hundred = cost_with(attr) - bare;
	TH_LOG("out and in: %lld; page-faults +%lld; ktally +%lld, or +%lld with 100 providers",
	       bare, software, one, hundred);
	EXPECT_GT(software, 0);
	EXPECT_LT(one, software * 3 / 2);
	EXPECT_LT(hundred - one, 99 * 80);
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
