/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's fault injection. */
#ifndef KTALLY_SELFTESTS_INJECTION_H
#define KTALLY_SELFTESTS_INJECTION_H

#include "raw.h"

static inline void set_injector(const char *injector, const char *name, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", injector, name);
	write_file(path, value);
}

static inline void set_injectors(const char *name, const char *value)
{
	set_injector("failslab", name, value);
	set_injector("fail_page_alloc", name, value);
	set_injector("fail_usercopy", name, value);
}

/* Threads that have set make-it-fail get @percent of faults. Others get only those they arm. */
static inline void fail_marked_threads(int percent)
{
	/* By default it spares each allocation that can sleep, and logs a fault like a warning. */
	set_injector("failslab", "ignore-gfp-wait", "N");
	set_injector("fail_page_alloc", "ignore-gfp-wait", "N");
	set_injector("fail_page_alloc", "ignore-gfp-highmem", "N");
	set_injector("fail_page_alloc", "min-order", "0");
	set_injectors("verbose", "0");
	set_injectors("task-filter", "Y");
	set_injectors("times", "-1");
	set_injectors("probability", numbered("", percent));
}

/* Make the calling thread's @nth allocation or user copy from now on fail. */
static inline void arm_fault(int control, int nth)
{
	const char *text = numbered("", nth);

	MUST(pwrite(control, text, strlen(text), 0) > 0);
}

/* Return whether it came to that. These two calls copy too, and so can take the fault. */
static inline bool disarm_fault(int control)
{
	char left[16];
	bool fired = pread(control, left, sizeof(left), 0) > 0 && left[0] == '0';

	MUST(pwrite(control, "0", 1, 0) == 1 || errno == EFAULT);
	return fired;
}

#endif
