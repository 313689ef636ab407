// SPDX-License-Identifier: GPL-2.0
/*
 * What a per-task event adds to one switch out and back in, beside perf's own page-faults event.
 * Two processes hand one CPU to each other, and the quickest batch is one with no interrupt.
 */
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "events.h"
#include "many_counters.h"

#define ROUND_TRIPS 16

static struct ktally_counter *counter;

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

static double round_trip_ns(void)
{
	double least = INFINITY;

	for (int batch = 0; batch < BATCHES; batch++) {
		long before = switches_so_far();
		double start = now_ns(), spent;

		for (int i = 0; i < ROUND_TRIPS; i++)
			sched_yield();
		spent = now_ns() - start;
		/* A yield does not always switch. */
		if (switches_so_far() - before == ROUND_TRIPS && spent < least)
			least = spent;
	}
	if (isinf(least))
		errx(1, "the yields did not switch");
	return least / ROUND_TRIPS;
}

static double round_trip_with(struct perf_event_attr attr)
{
	int event = open_event(attr, -1);
	int64_t count;
	double ns;

	ktally_add(counter, 7);
	ns = round_trip_ns();
	if (read(event, &count, sizeof(count)) < 0 || (attr.type != page_faults.type && count != 7))
		errx(1, "the event's count is wrong");
	close(event);
	return ns;
}

static struct perf_event_attr event_of(const char *key)
{
	FILE *file = fopen("/sys/bus/event_source/devices/ktally/type", "r");
	struct ktally_entry *entry = ktally_lookup(ktally_open(), key);
	struct perf_event_attr attr = {};
	char type[16];

	if (!entry || !file || !fgets(type, sizeof(type), file))
		errx(1, "perf has no event for %s", key);
	attr.type = strtoul(type, NULL, 10);
	attr.config = entry->id;
	fclose(file);
	free(entry);
	return attr;
}

int main(void)
{
	const struct many_counter shared = {
		.info = { .category = BENCH_CATEGORY, .name = "Switched" }
	};
	struct perf_event_attr ours;
	double bare;

	stay_on_cpu(sched_getcpu());
	if (!fork_or_die() && !prctl(PR_SET_PDEATHSIG, SIGKILL))
		for (;;)
			sched_yield();
	counter = ktally_counter_register(&shared.info);
	ours = event_of(BENCH_CATEGORY ".switched");

	bare = round_trip_ns();
	print_result(bare, "ns", "switch.bare");
	print_result(round_trip_with(page_faults) - bare, "ns", "switch.software_event");
	print_result(round_trip_with(ours) - bare, "ns", "switch.1_provider");
	for (int i = 1; i < 100; i++)
		providers_add(&shared, 1);
	print_result(round_trip_with(ours) - bare, "ns", "switch.100_providers");
	return 0;
}
