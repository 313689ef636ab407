/* SPDX-License-Identifier: GPL-2.0 */
/* perf events on the calling thread. */
#ifndef BENCH_EVENTS_H
#define BENCH_EVENTS_H

#include <err.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

static const struct perf_event_attr page_faults = {
	.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
};

static inline int open_event(struct perf_event_attr attr, int group)
{
	int event;

	attr.size = sizeof(attr);
	event = syscall(SYS_perf_event_open, &attr, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
	if (event < 0)
		err(1, "cannot open a perf event");
	return event;
}

#endif
