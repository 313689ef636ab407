// SPDX-License-Identifier: GPL-2.0
/* The documented limits hold on a machine with 128 possible CPUs, of which two are online. */
#include <ktally/backend.h>

#include "raw.h"
#include "traced.h"

#define MOST_PER_JOB	128
#define NR_JOBS		10
#define NR_OUTSIDERS	32
#define SPARE_CPU	2
#define SPARE_SWITCH	"/sys/devices/system/cpu/cpu2/online"

static struct ktally_counter *counters[MOST_PER_JOB];

static void register_counters(int count)
{
	for (int i = 0; i < count; i++)
		counters[i] = must_register(numbered("c", i), KTALLY_COUNTER);
}

static void add_to_counters(int count, int64_t amount)
{
	for (int i = 0; i < count; i++)
		ktally_add(counters[i], amount);
}

/* A process of another user that provides every counter. It is not a descendant of the caller. */
static void start_outsider(int fd, int alive[2])
{
	pid_t pid = must_fork();
	char byte;

	if (pid) {
		MUST(!reap(pid));
		return;
	}
	fd = open_as(fd, BOB);
	for (uint32_t i = 0; i < MOST_PER_JOB; i++)
		MUST(!join_at(fd, look_up(fd, numbered("test.c", i)).id, i));
	if (!must_fork()) {
		close(alive[1]);
		MUST(!read(alive[0], &byte, 1));
	}
	_exit(0);
}

static bool ticks_in_timer(int fd, const struct ktally_capture_options *options)
{
	struct recording capture;
	long long in_worker;

	start(&capture, fd, "test.*", 5 * MS, options);
	await_samples(&capture, 20);
	in_worker = number_after("/sys/kernel/debug/ktally/captures", "worker_ticks: ");
	finish(&capture);
	return !in_worker;
}

static void run_jobs(void)
{
	struct ktally_backend *backend =
		ktally_backend_register(&(struct ktally_backend_info){ .name = "test" });
	struct ktally_job job;

	MUST(backend && !ktally_backend_dispatch(backend));
	for (int i = 0; i < NR_JOBS; i++) {
		ktally_job_submit(&job, backend, "job", 0);
		ktally_job_begin(&job, 0);
		add_to_counters(MOST_PER_JOB, 1);
		ktally_job_end(&job);
	}
}

/* Run jobs in a capture of this process tree. Return how many ended with every count right. */
static int jobs_with_counts(int fd)
{
	struct recording capture;
	int ended = 0, right = 0;

	prepare(&capture, fd, "none.*", HOUR,
		OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_TREE, .pid = getpid()));
	MUST(!ktally_capture_select(capture.fd, &(struct ktally_selection){
		.patterns = (const char *[]){ "test.*" }, .nr_patterns = 1,
		.flags = KTALLY_SELECT_PER_JOB
	}));
	MUST(!ktally_capture_start(capture.fd));
	run_jobs();
	finish(&capture);
	for (size_t i = 0; i < capture.nr_kept; i++) {
		const struct ktally_record_job *job = kept_of_type(&capture, i, KTALLY_RECORD_JOB);
		size_t matches = 0;

		if (!job || !(job->head.flags & KTALLY_JOB_END))
			continue;
		ended++;
		for (size_t n = 0; n < (job->head.size - sizeof(*job)) / sizeof(*job->values); n++)
			matches += job->values[n].value == ended;
		right += matches == MOST_PER_JOB;
	}
	return capture.loss.lost_jobs ? 0 : right;
}

FIXTURE(many_cpus) {
	int fd;
	int alive[2];	/* the outsiders end when this pipe closes */
};

FIXTURE_SETUP(many_cpus)
{
	if (number_after("/sys/devices/system/cpu/possible", "-") < 127 ||
	    sysconf(_SC_NPROCESSORS_ONLN) != 2)
		SKIP(return, "this needs 128 possible CPUs and two online");
	self->fd = open_fresh();
	MUST(!pipe(self->alive));
}

FIXTURE_TEARDOWN(many_cpus)
{
}

TEST_F(many_cpus, 64_counters_are_sampled_in_the_timer)
{
	register_counters(64);
	EXPECT_TRUE(ticks_in_timer(self->fd, NULL));
}

TEST_F(many_cpus, 128_counters_are_sampled_in_the_timer)
{
	register_counters(128);
	EXPECT_TRUE(ticks_in_timer(self->fd, NULL));
}

TEST_F(many_cpus, a_selection_that_is_too_large_goes_to_the_worker)
{
	for (int i = 0; i < 3; i++)
		MUST(ktally_counter_register(INFO("test", numbered("wide", i), .cores = 512)));
	EXPECT_FALSE(ticks_in_timer(self->fd, NULL));
}

TEST_F(many_cpus, jobs_keep_128_counts)
{
	register_counters(MOST_PER_JOB);
	EXPECT_EQ(NR_JOBS, jobs_with_counts(self->fd));
}

TEST_F(many_cpus, totals_stay_exact_when_a_further_cpu_comes_counts_and_goes)
{
	struct recording capture;

	register_counters(MOST_PER_JOB);
	start(&capture, self->fd, "test.*", 5 * MS, NULL);
	add_to_counters(MOST_PER_JOB, 1);
	await_samples(&capture, 2);

	write_file(SPARE_SWITCH, "1");
	move_to_cpu(SPARE_CPU);
	add_to_counters(MOST_PER_JOB, 20);
	count_in_child("c0", 300);
	EXPECT_EQ(321, total_of(self->fd, "test.c0"));
	await_samples(&capture, 2);
	drain(&capture);
	EXPECT_EQ(21, delta_of(&capture, "test.c127"));

	move_to_cpu(0);
	write_file(SPARE_SWITCH, "0");
	add_to_counters(MOST_PER_JOB, 4000);
	await_samples(&capture, 2);
	finish(&capture);
	for (int i = 0; i < MOST_PER_JOB; i++) {
		const char *key = numbered("test.c", i);

		EXPECT_EQ(i ? 4021 : 4321, total_of(self->fd, key));
		EXPECT_EQ(i ? 4021 : 4321, delta_of(&capture, key));
		EXPECT_EQ(0, track_of(&capture, key)->dips);
	}
}

TEST_F(many_cpus, providers_outside_the_scope_cost_a_capture_nothing)
{
	for (int i = 0; i < MOST_PER_JOB; i++)
		must_define(open_as(self->fd, BOB), numbered("c", i));
	for (int i = 0; i < NR_OUTSIDERS; i++)
		start_outsider(self->fd, self->alive);
	register_counters(MOST_PER_JOB);
	EXPECT_EQ(NR_JOBS, jobs_with_counts(self->fd));
	EXPECT_TRUE(ticks_in_timer(self->fd, OPTIONS(.flags = KTALLY_CAPTURE_TREE,
						     .pid = getpid())));
}

TEST_HARNESS_MAIN
