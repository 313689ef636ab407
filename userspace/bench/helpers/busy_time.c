// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: busy_time COMMAND...
 * Prints how many nanoseconds the whole machine was not idle while the command ran: programs,
 * daemons, workers and interrupts alike. Only /proc/timer_list has idle time to the nanosecond.
 */
#include <spawn.h>

#include "bench.h"

/* A CPU adds up its idle time when it wakes. */
static void wake_each_cpu(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot list the CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			stay_on_cpu(cpu);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static double busy_ns(void)
{
	FILE *timers = fopen("/proc/timer_list", "re");
	double now, busy = 0;
	char line[256];

	if (!timers)
		err(1, "cannot read /proc/timer_list");
	wake_each_cpu();
	now = now_ns();
	while (fgets(line, sizeof(line), timers)) {
		const char *colon = strchr(line, ':');
		double ns = colon ? strtod(colon + 1, NULL) : 0;

		if (strstr(line, " .idle_sleeptime"))
			busy += now - ns;
		else if (strstr(line, " .iowait_sleeptime"))
			busy -= ns;
	}
	fclose(timers);
	if (!busy)
		errx(1, "this kernel does not measure idle time; it needs CONFIG_NO_HZ_IDLE");
	return busy;
}

int main(int argc, char **argv)
{
	double before = busy_ns();
	int status;
	pid_t child;

	if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) ||
	    waitpid(child, &status, 0) < 0 || status)
		errx(1, "the command failed");
	printf("%.0f\n", busy_ns() - before);
	return 0;
}
