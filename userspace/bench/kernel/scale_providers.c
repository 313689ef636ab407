// SPDX-License-Identifier: GPL-2.0
/*
 * The same 16 counters in 100 live processes, and in 1,000. A command's figure
 * includes its start. scale.h says what is timed.
 */
#include <sys/prctl.h>

#include "scale.h"

#define USUAL		100
#define COUNTERS	16

static const struct many_counter *counters;
static int device;

static void time_readers(uint32_t count)
{
	const char *key = counters->key;
	char path[256], total[16], name[16] = "";

	sprintf(path, DEBUGFS "counters/%s", key);
	sprintf(total, "%u", count);
	prctl(PR_GET_NAME, name);
	time_command("providers.get", 1, total, COMMAND("ktally", "get", key));
	time_command("providers.list", COUNTERS, MANY_PREFIX, COMMAND("ktally", "list"));
	time_command("providers.metrics", COUNTERS, "{key=\"" MANY_PREFIX,
		     COMMAND("ktally", "metrics"));
	time_command("providers.top", count * COUNTERS, MANY_PREFIX,
		     COMMAND("ktally", "top", "-n", "1", "-i", "10ms", "--by", "process"));
	time_command("providers.debugfs", count, name, COMMAND("cat", DEBUGFS "providers"));
	time_command("providers.debugfs_counter", count, name, COMMAND("cat", path));
	time_capture_start("providers.capture_start", device, COUNTERS);
}

static void measure(uint32_t count)
{
	double start;

	for (uint32_t i = 0; i < count; i++)
		providers_add(counters, COUNTERS);
	time_readers(count);

	/* A child's time is known only when it is waited for, so this is its whole life. */
	start = cpu_ns();
	providers_stop();
	job_done("providers.join_and_exit", start);
	many_expect_left(device, counters, COUNTERS, count);
	many_prune(device, COUNTERS);
}

int main(void)
{
	device = must(ktally_open());
	counters = many_describe_all(0, COUNTERS);
	warm_up();
	at_both_sizes(measure, USUAL);
	return 0;
}
