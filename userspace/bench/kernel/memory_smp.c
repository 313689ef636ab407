// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel memory of a process with 64 counters. It is the fall in the machine's
 * free pages, less the rise in anonymous and cached ones, over 64 live processes,
 * and less the same for 64 that do not use ktally. So it takes in all that the
 * kernel allocates, charged to the process or not. The machine must be idle.
 *
 * "joining" processes have counters that are defined already. "defining" ones each
 * bring 64 new definitions, which stay for later processes, with their files in
 * sysfs and debugfs.
 */
#include <fcntl.h>

#include "many_counters.h"

#define COUNTERS	64
#define PROCESSES	64

/* The sum of the numbers that follow @label at the start of a line. */
static double sum_of(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	char line[256];
	double sum = 0;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		const char *text = line + strspn(line, " ");

		if (!strncmp(text, label, strlen(label)))
			sum += strtod(text + strlen(label), NULL);
	}
	fclose(file);
	return sum;
}

static double bytes_outside_kernel(void)
{
	int refresh = open("/proc/sys/vm/stat_refresh", O_WRONLY | O_CLOEXEC);

	/* Each CPU holds back some of its statistics, and a list of free pages. */
	if (refresh < 0 || write(refresh, "1", 1) < 0 || close(refresh))
		err(1, "stat_refresh");
	return getpagesize() * (sum_of("/proc/zoneinfo", "count:") +
				sum_of("/proc/vmstat", "nr_free_pages ") +
				sum_of("/proc/vmstat", "nr_anon_pages ") +
				sum_of("/proc/vmstat", "nr_file_pages "));
}

/* Each process has @count counters, which start @stride further on than the last one's. */
static double bytes_a_process(const struct many_counter *counters, uint32_t count, size_t stride)
{
	double before = bytes_outside_kernel();

	for (size_t i = 0; i < PROCESSES; i++)
		providers_add(counters + i * stride, count);
	return (before - bytes_outside_kernel()) / PROCESSES;
}

int main(void)
{
	struct many_counter *counters = many_describe_all(0, COUNTERS * (1 + PROCESSES));
	int device = must(ktally_open());
	double control;

	/* These use up the room that the slab allocator has to spare. All stay until the end. */
	bytes_a_process(counters, COUNTERS, 0);
	control = bytes_a_process(counters, 0, 0);
	print_result(control, "bytes", "memory.process.control");
	print_result(bytes_a_process(counters, COUNTERS, 0) - control, "bytes",
		     "memory.process.joining");
	print_result(bytes_a_process(counters + COUNTERS, COUNTERS, COUNTERS) - control, "bytes",
		     "memory.process.defining");

	expect(2L * PROCESSES, many_total(device, counters->key), counters->key);
	providers_stop();
	many_prune(device, COUNTERS * (1 + PROCESSES));
	free(counters);
	return 0;
}
