// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "capture/jobs.h"
#include "util/allocate.h"
#include "util/number_text.h"

static int compare_identities(const void *a, const void *b)
{
	const struct job_row *left = a, *right = b;

	if (left->number != right->number)
		return left->number < right->number ? -1 : 1;
	return strcmp(left->name, right->name) ?: strcmp(left->backend, right->backend);
}

static struct job_row *row_of(struct job_rows *rows, const char *backend, const char *name,
			      int64_t number)
{
	const struct job_row key = { .backend = backend, .name = name, .number = number };
	struct job_row **node = tfind(&key, &rows->tree, compare_identities), *row;

	if (node)
		return *node;
	row = allocated(malloc(sizeof(*row) + strlen(name) + 1));
	*row = key;
	row->name = memcpy(row + 1, name, strlen(name) + 1);
	allocated(tsearch(row, &rows->tree, compare_identities));
	rows->all = grow_array(rows->all, rows->count, sizeof(*rows->all));
	rows->all[rows->count++] = row;
	return row;
}

static void add_time(struct job_times *times, uint64_t ns)
{
	if (!times->count++ || ns < times->min_ns)
		times->min_ns = ns;
	if (ns > times->max_ns)
		times->max_ns = ns;
	times->total_ns += ns;
}

static void add_job(struct job_row *row, const struct ktally_job_info *job)
{
	row->count++;
	row->cut += job->cut;
	row->cancelled += !job->ran;
	if (job->ran)
		add_time(&row->wait, job->begin - job->queued);
	if (job->ran && !job->cut)
		add_time(&row->run, job->end - job->begin);
}

/* Jobs mostly repeat one order, so the search starts at the value's @place in its job. */
static struct job_count *count_of(struct job_row *row, const struct series *series, size_t place)
{
	for (size_t step = 0; step < row->nr_counts; step++) {
		struct job_count *count = &row->counts[(place + step) % row->nr_counts];

		if (count->series == series)
			return count;
	}
	row->counts = grow_array(row->counts, row->nr_counts, sizeof(*row->counts));
	row->counts[row->nr_counts] = (struct job_count){ .series = series };
	return &row->counts[row->nr_counts++];
}

static void add_count(struct job_row *row, const struct series *series,
		      const struct ktally_value *value, size_t place, uint64_t run_ns)
{
	struct job_count *count = count_of(row, series, place);

	if (value->flags & KTALLY_VALUE_STALE) {
		count->unknown++;
		return;
	}
	count->jobs++;
	count->delta += value->value;
	count->area += (double)value->value * (run_ns ?: 1);
	count->weight += run_ns ?: 1;
}

/* Several cores of another backend's counter can come in one job. They count together. */
static size_t sum_cores(struct series_set *set, const struct ktally_job_info *job,
			const struct series **series, struct ktally_value *sums)
{
	size_t count = 0;

	for (size_t i = 0; i < job->nr_counts; i++) {
		const struct series *own = series_of_id(set, job->counts[i].id);
		size_t place = count;

		if (!own) {
			set->undefined++;
			continue;
		}
		for (size_t j = count; own->sum && place == count && j--;)
			if (series[j] == own->sum)
				place = j;
		if (place == count) {
			series[count] = own->sum ?: own;
			sums[count++] = (struct ktally_value){};
		}
		sums[place].flags |= job->counts[i].flags;
		sums[place].value = (uint64_t)sums[place].value + job->counts[i].value;
	}
	return count;
}

static void on_job(void *context, const struct ktally_job_info *job)
{
	struct jobs *jobs = context;
	struct replay *replay = jobs->replay;
	const char *backend = job->name->backend;
	struct job_row *named = row_of(&jobs->by[JOBS_BY_NAME], backend, job->name->name, 0);
	struct job_row *owner = row_of(&jobs->by[JOBS_BY_PROCESS], backend, job->comm, job->pid);
	const struct series *series[KTALLY_MAX_PER_JOB];
	struct ktally_value sums[KTALLY_MAX_PER_JOB];
	size_t nr_sums = sum_cores(&replay->series, job, series, sums);
	uint64_t start = replay->kept_from;

	add_job(named, job);
	add_job(owner, job);
	add_job(row_of(&jobs->by[JOBS_BY_BACKEND], backend, "", 0), job);
	if (job->ran) {
		struct job_row *core = row_of(&jobs->by[JOBS_BY_CORE], backend, "", job->core);

		add_job(core, job);
		busy_add(&core->busy, job->begin > start ? job->begin : start, job->end);
	}
	for (size_t i = 0; i < nr_sums; i++) {
		add_count(named, series[i], &sums[i], i, job->end - job->begin);
		add_count(owner, series[i], &sums[i], i, job->end - job->begin);
	}
}

static int compare_rows(const void *a, const void *b, void *by_time)
{
	const struct job_row *left = *(struct job_row *const *)a;
	const struct job_row *right = *(struct job_row *const *)b;
	int order = strcmp(left->backend, right->backend);

	if (!order && *(bool *)by_time && left->run.total_ns != right->run.total_ns)
		return left->run.total_ns < right->run.total_ns ? 1 : -1;
	return order ?: compare_identities(left, right);
}

static double fraction(uint64_t part, uint64_t whole)
{
	return whole ? fmin((double)part / whole, 1) : NAN;
}

static void on_finish(void *context)
{
	struct jobs *jobs = context;
	const struct loss *loss = &jobs->replay->loss;
	bool complete = loss->totals.lost_jobs <= loss->causes.jobs_without_counts;
	uint64_t kept_ns = jobs->replay->latest - jobs->replay->kept_from;

	for (enum job_grouping grouping = 0; grouping < JOBS_BY_BACKEND; grouping++) {
		struct job_rows *rows = &jobs->by[grouping];
		bool by_time = grouping != JOBS_BY_CORE;

		for (size_t i = 0; i < rows->count; i++) {
			struct job_row *row = rows->all[i];
			const struct job_row *all = row_of(&jobs->by[JOBS_BY_BACKEND], row->backend,
							   "", 0);

			row->share = complete ?
				     fraction(row->run.total_ns, all->run.total_ns) : NAN;
			row->utilisation = complete && !row->busy.estimated ?
					   fraction(busy_total(&row->busy), kept_ns) : NAN;
		}
		if (rows->count)
			qsort_r(rows->all, rows->count, sizeof(*rows->all), compare_rows, &by_time);
	}
}

double job_count_mean(const struct job_count *count)
{
	const struct ktally_counter_info *info = &count->series->entry.info;

	if (!count->jobs)
		return NAN;
	return scaled(info->kind == KTALLY_GAUGE ? count->area / count->weight :
						   (double)(int64_t)count->delta / count->jobs,
		      info->multiplier);
}

void jobs_explain(const struct jobs *jobs, say_fn say)
{
	const struct job_rows *names = &jobs->by[JOBS_BY_NAME];
	uint64_t cut = 0, cancelled = 0, unknown = 0;

	for (size_t i = 0; i < names->count; i++) {
		cut += names->all[i]->cut;
		cancelled += names->all[i]->cancelled;
		for (size_t j = 0; j < names->all[i]->nr_counts; j++)
			unknown += names->all[i]->counts[j].unknown;
	}
	explain_count(say, cut, "job", "had no recorded end, and so no run time");
	explain_count(say, cancelled, "job", "ended without having run");
	explain_count(say, unknown, "per-job figure",
		      "left out as unknown, for lack of readings near enough to the job; a --period well below the run time helps, if the backend can be read that often");
}

void jobs_listen(struct jobs *jobs, struct replay *replay)
{
	static const struct ktally_listener listener = { .job = on_job, .finish = on_finish };

	jobs->replay = replay;
	must(ktally_decoder_listen(replay->decoder, &listener, jobs));
}
