// SPDX-License-Identifier: GPL-2.0
/* The module keeps off isolated CPUs. The kernel is booted with nohz_full=1 isolcpus=1. */
#include "tick_cpus.h"

#define ISOLATED	1
#define MIGRATION	"/proc/sys/kernel/timer_migration"

FIXTURE(isolation) {
	int fd;
};

FIXTURE_SETUP(isolation)
{
	if (number_in("/sys/devices/system/cpu/isolated") != ISOLATED)
		SKIP(return, "CPU 1 is not isolated");
	self->fd = open_fresh();
}

FIXTURE_TEARDOWN(isolation)
{
}

TEST_F(isolation, a_capture_started_on_the_isolated_cpu_puts_no_tick_there)
{
	long long migration = number_in(MIGRATION);
	uint64_t cpus;

	/* Otherwise the kernel moves some timers away by itself, depending on when they are due. */
	write_file(MIGRATION, "0");
	cpus = tick_cpus_when_started_on(self->fd, ISOLATED);
	write_file(MIGRATION, numbered("", migration));
	EXPECT_EQ(0, cpus & 1 << ISOLATED);
}

TEST_F(isolation, a_tick_that_avoids_its_starter_does_not_move_to_the_isolated_cpu)
{
	EXPECT_EQ(0, tick_cpus_when_started_on(self->fd, 0) & 1 << ISOLATED);
}

TEST_F(isolation, perf_reads_system_counters_on_a_housekeeping_cpu)
{
	EXPECT_NE(ISOLATED, number_in("/sys/bus/event_source/devices/ktally_sys/cpumask"));
}

TEST_HARNESS_MAIN
