/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory the kernel has in use. */
#ifndef KTALLY_STRESS_MEMORY_H
#define KTALLY_STRESS_MEMORY_H

#include <glob.h>

#include "cgroup.h"

struct kernel_memory {
	long long slab_kib;	/* of live objects, in every cache */
	long long percpu_kib;
	long long charged_kib;	/* to the cgroup, which includes whole pages */
	int shared_areas;	/* slabs and rings */
};

/* A cache counts the free objects that a CPU holds as live, until it is shrunk. */
static inline long long live_slab_kib(void)
{
	char *table, *line, *rest;
	long long bytes = 0;
	glob_t caches;

	MUST(!glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_file(caches.gl_pathv[i], "1");
	globfree(&caches);
	write_file("/proc/sys/vm/drop_caches", "2");
	sleep(1);

	table = read_file("/proc/slabinfo");
	for (line = strtok_r(table, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *field = strchr(line, ' ');
		long long live = strtoll(field, &field, 10);

		strtoll(field, &field, 10);
		bytes += live * strtoll(field, &field, 10);
	}
	free(table);
	return bytes / 1024;
}

static inline struct kernel_memory measure_kernel_memory(void)
{
	struct kernel_memory memory;
	char *areas;

	write_file("/proc/sys/vm/drop_caches", "3");
	memory = (struct kernel_memory){
		.slab_kib = live_slab_kib(),
		.percpu_kib = number_after("/proc/meminfo", "Percpu:"),
		.charged_kib = cgroup_kernel_kib(),
	};
	areas = read_file("/proc/vmallocinfo");
	for (const char *at = areas; (at = strstr(at, "[ktally]")); at++)
		memory.shared_areas++;
	free(areas);
	return memory;
}

#endif
