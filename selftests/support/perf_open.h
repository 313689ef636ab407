/* SPDX-License-Identifier: GPL-2.0 */
/* Opening ktally's perf events without the perf tool. */
#ifndef KTALLY_SELFTESTS_PERF_OPEN_H
#define KTALLY_SELFTESTS_PERF_OPEN_H

#include <sys/prctl.h>

#include <linux/perf_event.h>

#include "support.h"

#define ANY_CPU		(-1)
#define EVERY_TASK	(-1)
#define NO_GROUP	(-1)

static inline struct perf_event_attr event_of(const char *pmu, uint32_t id)
{
	char text[64];
	FILE *file;

	snprintf(text, sizeof(text), "/sys/bus/event_source/devices/%s/type", pmu);
	file = fopen(text, "r");
	MUST(file && fgets(text, sizeof(text), file));
	fclose(file);
	return (struct perf_event_attr){ .type = strtoul(text, NULL, 10), .config = id };
}

static inline int open_event(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
	int event;

	attr.size = sizeof(attr);
	event = syscall(SYS_perf_event_open, &attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
	MUST(event >= 0);
	return event;
}

static inline int64_t count_of(int event)
{
	int64_t count;

	MUST(read(event, &count, sizeof(count)) == sizeof(count));
	return count;
}

#endif
