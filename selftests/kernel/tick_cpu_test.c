// SPDX-License-Identifier: GPL-2.0
/* A capture's timer keeps off the CPU that is being measured. It needs two CPUs. */
#include "tick_cpus.h"

TEST(a_capture_started_by_a_pinned_task_ticks_on_another_cpu)
{
	int fd = open_fresh();

	EXPECT_EQ(0, tick_cpus_when_started_on(fd, 0) & 1 << 0);
	EXPECT_EQ(0, tick_cpus_when_started_on(fd, 1) & 1 << 1);
}

TEST_HARNESS_MAIN
