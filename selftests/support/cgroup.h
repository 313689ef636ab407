/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup for the calling process or a child. */
#ifndef KTALLY_SELFTESTS_CGROUP_H
#define KTALLY_SELFTESTS_CGROUP_H

#include <sys/stat.h>

#include "raw.h"

#define CGROUP "/sys/fs/cgroup/ktally_test"

static inline void make_cgroup(const char *controllers)
{
	write_file("/sys/fs/cgroup/cgroup.subtree_control", controllers);
	rmdir(CGROUP);
	MUST(!mkdir(CGROUP, 0755));
}

static inline void enter_cgroup(void)
{
	make_cgroup("+memory");
	write_file(CGROUP "/cgroup.procs", "0");
}

static inline void leave_cgroup(void)
{
	write_file("/sys/fs/cgroup/cgroup.procs", "0");
	MUST(!rmdir(CGROUP));
}

/* It runs ahead by what each CPU has charged in advance, which is up to 64 pages. */
static inline long long cgroup_kib(void)
{
	return number_in(CGROUP "/memory.current") / 1024;
}

static inline long long cgroup_kernel_kib(void)
{
	return cgroup_kib() - (number_after(CGROUP "/memory.stat", "anon ") +
			       number_after(CGROUP "/memory.stat", "\nfile ")) / 1024;
}

#endif
