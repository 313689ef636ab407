// SPDX-License-Identifier: GPL-2.0
/*
 * The same 16 counters in 100 live processes, and in 1,000. A command's figure
 * includes its start. wide.h says what is timed.
 */
#include <sys/prctl.h>

#include "wide.h"

#define USUAL		100
#define COUNTERS	16

static const struct crowd_counter *counters;
static int device;

static void time_readers(uint32_t count)
{
	const char *key = counters->key;
	char path[256], total[16], name[16] = "";

	sprintf(path, DEBUGFS "counters/%s", key);
	sprintf(total, "%u", count);
	prctl(PR_GET_NAME, name);
	time_command("providers.get", 1, total, COMMAND("ktally", "get", key));
	time_command("providers.list", COUNTERS, CROWD_STEM, COMMAND("ktally", "list"));
	time_command("providers.metrics", COUNTERS, "{key=\"" CROWD_STEM,
		     COMMAND("ktally", "metrics"));
	time_command("providers.top", count * COUNTERS, CROWD_STEM,
		     COMMAND("ktally", "top", "-n", "1", "-i", "10ms", "--by", "process"));
	time_command("providers.debugfs", count, name, COMMAND("cat", DEBUGFS "providers"));
	time_command("providers.debugfs_counter", count, name, COMMAND("cat", path));
	time_capture_start("providers.capture_start", device, COUNTERS);
}

static void measure(uint32_t count)
{
	struct crowd crowd = crowd_new();
	double start;

	for (uint32_t i = 0; i < count; i++)
		crowd_add(&crowd, counters, COUNTERS);
	time_readers(count);

	/* A child's time is known only when it is waited for, so this is its whole life. */
	start = cpu_ns();
	crowd_dismiss(&crowd);
	job_done("providers.join_and_exit", start);
	crowd_expect_left(device, counters, COUNTERS, count);
	crowd_prune(device, COUNTERS);
}

int main(void)
{
	device = must(ktally_open());
	counters = crowd_describe_all(0, COUNTERS);
	warm_up();
	at_both_sizes(measure, USUAL);
	return 0;
}
