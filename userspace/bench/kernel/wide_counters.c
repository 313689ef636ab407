// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that goes through the directory, with 1,600 counters and with 16,000.
 * A command's figure includes its start. wide.h says what is timed.
 */
#include "wide.h"

#define USUAL 1600
/* perf reads a file or two for each, and would take most of the time with that many. */
#define USUAL_FOR_PERF 100

static int device;

static void define(const struct crowd_counter *counters, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		must(ktally_define(device, &counters[i].info, NULL));
}

static void time_readers(const struct crowd_counter *last, uint32_t count)
{
	char slip[sizeof(last->key) + 1];
	double start;

	time_command("counters.list", count, CROWD_STEM, COMMAND("ktally", "list"));
	time_command("counters.list_json", count, CROWD_STEM, COMMAND("ktally", "list", "--json"));
	time_command("counters.list_one", 1, last->key, COMMAND("ktally", "list", last->key));
	time_command("counters.get", 1, "0", COMMAND("ktally", "get", last->key));
	time_command("counters.top", count, CROWD_STEM,
		     COMMAND("ktally", "top", "-n", "1", "-i", "10ms"));
	time_command("counters.metrics", count, "{key=\"" CROWD_STEM, COMMAND("ktally", "metrics"));
	time_command("counters.debugfs", count, CROWD_STEM, COMMAND("cat", DEBUGFS "directory"));
	time_capture_start("counters.capture_start", device, count);

	sprintf(slip, "%sx", last->key);
	start = cpu_ns();
	expect(1, run(COMMAND("ktally", "get", slip)), "the status of a mistyped get");
	job_done("counters.get_mistyped", start);
	expect(1, output_lines_with("did you mean"), "suggestions");
}

static void measure(uint32_t count)
{
	struct crowd_counter *counters = crowd_describe_all(0, count);
	double start = cpu_ns();

	define(counters, count);
	job_done("counters.define", start);

	start = cpu_ns();
	for (uint32_t i = 0; i < count; i++)
		expect(0, crowd_total(device, counters[i].key), counters[i].key);
	job_done("counters.look_up_each", start);

	time_readers(&counters[count - 1], count);

	start = cpu_ns();
	crowd_prune(device, count);
	job_done("counters.prune", start);
	free(counters);
}

static void measure_perf(uint32_t count)
{
	struct crowd_counter *counters = crowd_describe_all(0, count);

	define(counters, count);
	time_command("counters.perf_list", count, CROWD_STEM, COMMAND("perf", "list", "pmu"));
	crowd_prune(device, count);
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
