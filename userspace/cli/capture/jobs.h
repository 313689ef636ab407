/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of a capture's jobs: by name, by owner and by core. */
#ifndef CLI_CAPTURE_JOBS_H
#define CLI_CAPTURE_JOBS_H

#include "capture/busy.h"
#include "capture/replay.h"

enum job_grouping {
	JOBS_BY_NAME,
	JOBS_BY_PROCESS,
	JOBS_BY_CORE,
	JOBS_BY_BACKEND,
	NR_JOB_GROUPINGS
};

struct job_times {
	uint64_t count;
	uint64_t total_ns;
	uint64_t min_ns;
	uint64_t max_ns;
};

/**
 * struct job_count - one counter's raw figures over some jobs
 * @series: the counter, or the sum of its cores
 * @delta: a counter's change during @jobs
 * @area: a gauge's mean level in each of them, times the job's weight
 * @weight: the sum of those weights, which follow the run times
 * @jobs: those for which the figure is known
 * @unknown: the rest
 */
struct job_count {
	const struct series *series;
	uint64_t delta;
	double area;
	double weight;
	uint64_t jobs;
	uint64_t unknown;
};

/**
 * struct job_row - some of one backend's jobs
 * @backend: its name
 * @name: the jobs' or their owner's, or empty
 * @number: the owner's pid or the core, or 0
 * @count: every job that was seen
 * @cut: those with no end
 * @cancelled: those that ended without having begun
 * @wait: in the queue, of those that began
 * @run: of those that began and ended
 * @share: of the run time of the backend's jobs that the capture could see, or NAN
 * @busy: when a core had at least one job
 * @utilisation: the part of the capture in which those jobs kept a core busy, or NAN
 * @counts: the per-job selection
 * @nr_counts: how many
 */
struct job_row {
	const char *backend;
	const char *name;
	int64_t number;
	uint64_t count;
	uint64_t cut;
	uint64_t cancelled;
	struct job_times wait;
	struct job_times run;
	double share;
	struct busy busy;
	double utilisation;
	struct job_count *counts;
	size_t nr_counts;
};

/* Once the replay has ended, these go by backend, then by core or by falling run time. */
struct job_rows {
	struct job_row **all;
	size_t count;
	void *tree;
};

struct jobs {
	struct replay *replay;
	struct job_rows by[NR_JOB_GROUPINGS];
};

/* @jobs starts as zeros. */
void jobs_listen(struct jobs *jobs, struct replay *replay);

/* Other users' jobs are missing, so no share or utilisation is that of the whole device. */
static inline bool jobs_are_one_users(const struct jobs *jobs)
{
	return jobs->replay->start.visibility == KTALLY_SEES_ONE_USER;
}

/* In its units: a counter's change for each job, or a gauge's mean level; or NAN. */
double job_count_mean(const struct job_count *count);

/* Tells of jobs that lack some figure. */
void jobs_explain(const struct jobs *jobs, say_fn say);

#endif /* CLI_CAPTURE_JOBS_H */
