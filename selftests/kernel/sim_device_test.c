// SPDX-License-Identifier: GPL-2.0
/* The device node of ktally_sim.ko: what it refuses, and how it goes away. */
#include <sys/ioctl.h>

#include <linux/ktally_sim.h>

#include "files.h"
#include "test_driver.h"

#define JOB(...) (&(struct ktally_sim_job){ .size = sizeof(struct ktally_sim_job), __VA_ARGS__ })

/* 0, or the errno. */
static int submit(int device, const void *job)
{
	return ioctl(device, KTALLY_SIM_IOC_SUBMIT, job) ? errno : 0;
}

static int wait_for_jobs(int device)
{
	return ioctl(device, KTALLY_SIM_IOC_WAIT) ? errno : 0;
}

static int open_device(void)
{
	int device = open(KTALLY_SIM_DEVICE, O_RDWR);

	MUST(device >= 0);
	return device;
}

FIXTURE(sim) {
	int fd, device;
};

FIXTURE_SETUP(sim)
{
	self->fd = open_fresh();
	load_module("ktally_sim", "cores=2");
	self->device = open_device();
}

FIXTURE_TEARDOWN(sim)
{
	close(self->device);
	EXPECT_EQ(0, unload_module("ktally_sim"));
}

TEST_F(sim, refuses_bad_jobs)
{
	struct {
		struct ktally_sim_job job;
		uint64_t newer;
	} longer = { { .size = sizeof(longer), .run_ns = 1 }, 1 };

	EXPECT_EQ(EFAULT, submit(self->device, NULL));
	EXPECT_EQ(EINVAL, submit(self->device, JOB(.run_ns = 0)));
	EXPECT_EQ(EINVAL, submit(self->device, JOB(.run_ns = KTALLY_SIM_MAX_RUN_NS + 1)));
	EXPECT_EQ(EINVAL, submit(self->device, JOB(.run_ns = 1, .flags = 1)));
	EXPECT_EQ(EINVAL, submit(self->device, JOB(.run_ns = 1, .core_mask = 4)));
	EXPECT_EQ(E2BIG, submit(self->device, &longer));
	longer.newer = 0;
	EXPECT_EQ(0, submit(self->device, &longer));
	memset(longer.job.name, 'x', sizeof(longer.job.name));
	EXPECT_EQ(EINVAL, submit(self->device, &longer));

	EXPECT_EQ(0, wait_for_jobs(self->device));
	EXPECT_EQ(1, total_of(self->fd, "sim.npu0.jobs_done"));
}

TEST_F(sim, the_queue_is_bounded_and_closing_drops_only_ones_own_jobs)
{
	const struct ktally_sim_job *job = JOB(.run_ns = KTALLY_SIM_MAX_RUN_NS);
	int other = open_device();

	for (int i = 0; i < 1 + KTALLY_SIM_MAX_QUEUED; i++)
		ASSERT_EQ(0, submit(other, job));
	EXPECT_EQ(0, submit(self->device, job));
	EXPECT_EQ(EAGAIN, submit(self->device, job));
	EXPECT_EQ(KTALLY_SIM_MAX_QUEUED, total_of(self->fd, "sim.npu0.queue_depth"));
	close(other);
	EXPECT_EQ(1, total_of(self->fd, "sim.npu0.queue_depth"));
}

TEST_F(sim, unbinding_ends_the_jobs_and_wakes_the_waiter)
{
	pid_t waiter;
	int again;

	for (int i = 0; i < 5; i++)
		ASSERT_EQ(0, submit(self->device, JOB(.run_ns = KTALLY_SIM_MAX_RUN_NS)));
	waiter = must_fork();
	if (!waiter)
		_exit(wait_for_jobs(self->device));
	usleep(100000);

	write_file("/sys/bus/platform/drivers/ktally_sim/unbind", "ktally_sim");
	EXPECT_EQ(ENODEV, reap(waiter));
	EXPECT_EQ(0, total_of(self->fd, "sim.npu0.queue_depth"));
	EXPECT_EQ(1, total_of(self->fd, "armnn_runtime.backends_unregistered"));

	write_file("/sys/bus/platform/drivers/ktally_sim/bind", "ktally_sim");
	EXPECT_EQ(ENODEV, submit(self->device, JOB(.run_ns = 1)));
	again = open_device();
	EXPECT_EQ(0, submit(again, JOB(.run_ns = 1)));
	EXPECT_EQ(0, wait_for_jobs(again));
	EXPECT_EQ(1, total_of(self->fd, "sim.npu0.jobs_done"));
	close(again);
}

TEST_HARNESS_MAIN
