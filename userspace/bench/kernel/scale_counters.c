// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that goes through the directory, with 1,600 counters and with 16,000.
 * A command's figure includes its start. scale.h says what is timed.
 */
#include "scale.h"

#define USUAL 1600
/* perf reads a file or two for each, and would take most of the time with that many. */
#define USUAL_FOR_PERF 100

static int device;

/* Closing the descriptor waits for the counters' files. Return how many are gauges. */
static uint32_t define(const struct many_counter *counters, uint32_t count)
{
	int fd = must(ktally_open());
	uint32_t gauges = 0;

	for (uint32_t i = 0; i < count; i++) {
		must(ktally_define(fd, &counters[i].info, NULL));
		gauges += counters[i].info.kind == KTALLY_GAUGE;
	}
	close(fd);
	return gauges;
}

/* Nothing provides the gauges, so they have no value. */
static void time_readers(const struct many_counter *last, uint32_t count, uint32_t gauges)
{
	const char *value = last->info.kind == KTALLY_GAUGE ? "unknown" : "0";
	char mistyped[sizeof(last->key) + 1];
	double start;

	time_command("counters.list", count, MANY_PREFIX, COMMAND("ktally", "list"));
	time_command("counters.list_json", count, MANY_PREFIX, COMMAND("ktally", "list", "--json"));
	time_command("counters.list_one", 1, last->key, COMMAND("ktally", "list", last->key));
	time_command("counters.get", 1, value, COMMAND("ktally", "get", last->key));
	time_command("counters.top", count, MANY_PREFIX,
		     COMMAND("ktally", "top", "-n", "1", "-i", "10ms"));
	time_command("counters.metrics", count - gauges, "{key=\"" MANY_PREFIX,
		     COMMAND("ktally", "metrics"));
	time_command("counters.debugfs", count, MANY_PREFIX, COMMAND("cat", DEBUGFS "directory"));
	time_capture_start("counters.capture_start", device, count);

	sprintf(mistyped, "%sx", last->key);
	start = cpu_ns();
	expect(1, run(COMMAND("ktally", "get", mistyped)), "the status of a mistyped get");
	job_done("counters.get_mistyped", start);
	expect(1, output_lines_with("did you mean"), "suggestions");
}

static void measure(uint32_t count)
{
	struct many_counter *counters = many_describe_all(0, count);
	double start = cpu_ns();
	uint32_t gauges = define(counters, count);

	job_done("counters.define", start);

	start = cpu_ns();
	for (uint32_t i = 0; i < count; i++)
		expect(0, many_total(device, counters[i].key), counters[i].key);
	job_done("counters.look_up_each", start);

	time_readers(&counters[count - 1], count, gauges);

	start = cpu_ns();
	many_prune(device, count);
	job_done("counters.prune", start);
	free(counters);
}

static void measure_perf(uint32_t count)
{
	struct many_counter *counters = many_describe_all(0, count);

	define(counters, count);
	time_command("counters.perf_list", count, MANY_PREFIX, COMMAND("perf", "list", "pmu"));
	many_prune(device, count);
	free(counters);
}

int main(void)
{
	device = must(ktally_open());
	warm_up();
	run(COMMAND("perf", "list", "pmu"));
	at_both_sizes(measure, USUAL);
	at_both_sizes(measure_perf, USUAL_FOR_PERF);
	return 0;
}
