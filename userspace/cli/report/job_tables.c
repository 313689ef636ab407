// SPDX-License-Identifier: GPL-2.0
/* The report's tables of jobs. */
#include <math.h>

#include <analysis/print/columns.h>

#include "capture/formats.h"
#include "util/number_text.h"

struct source {
	const struct job_rows *rows;
	bool with_pid;
	enum ktally_kind kind;	/* of the counts in the table */
};

static void add_identity(struct columns *columns, const struct source *source,
			 const struct job_row *row)
{
	columns_add_name(columns, row->name);
	if (source->with_pid)
		columns_add(columns, format_scaled(row->number, UNSCALED).text);
	columns_add_name(columns, row->backend);
}

static void add_mean_and_max(struct columns *columns, const struct job_times *times)
{
	columns_add_time(columns, times->count, times->total_ns / (times->count ?: 1));
	columns_add_time(columns, times->count, times->max_ns);
}

static void add_percentage(struct columns *columns, double fraction)
{
	char text[sizeof("unknown")] = "unknown";

	if (!isnan(fraction))
		snprintf(text, sizeof(text), "%.1f%%", 100 * fraction);
	columns_add(columns, text);
}

static void fill_times(struct columns *columns, const void *context)
{
	const struct source *source = context;

	for (size_t i = 0; i < source->rows->count; i++) {
		const struct job_row *row = source->rows->all[i];

		add_identity(columns, source, row);
		columns_add_count(columns, row->count);
		add_mean_and_max(columns, &row->wait);
		add_mean_and_max(columns, &row->run);
		columns_add_time(columns, row->run.count, row->run.total_ns);
		add_percentage(columns, row->share);
	}
}

static void add_count(struct columns *columns, const struct job_count *count)
{
	const struct ktally_counter_info *info = &count->series->entry.info;

	columns_add_name(columns, info->key);
	columns_add_count(columns, count->jobs);
	if (info->kind != KTALLY_GAUGE)
		columns_add(columns, !count->jobs ? "unknown" :
				     format_scaled(count->delta, info->multiplier).text);
	columns_add(columns, count->jobs ? format_rounded(job_count_mean(count)).text : "unknown");
	columns_add_name(columns, info->units);
}

static void fill_counts(struct columns *columns, const void *context)
{
	const struct source *source = context;

	for (size_t i = 0; i < source->rows->count; i++) {
		const struct job_row *row = source->rows->all[i];

		for (size_t j = 0; j < row->nr_counts; j++) {
			if (row->counts[j].series->entry.info.kind != source->kind)
				continue;
			add_identity(columns, source, row);
			add_count(columns, &row->counts[j]);
		}
	}
}

static void fill_cores(struct columns *columns, const void *context)
{
	const struct job_rows *rows = context;

	for (size_t i = 0; i < rows->count; i++) {
		const struct job_row *row = rows->all[i];

		columns_add_name(columns, row->backend);
		columns_add_count(columns, row->number);
		columns_add_count(columns, row->count);
		columns_add_time(columns, true, busy_total(&row->busy));
		add_percentage(columns, row->utilisation);
	}
}

static void print_group(const struct job_rows *rows, bool of_owners, bool of_one_user)
{
	struct column times[] = {
		{ "PROCESS", false }, { "PID", true }, { "BACKEND", false }, { "JOBS", true },
		{ "MEAN WAIT", true }, { "MAX WAIT", true }, { "MEAN RUN", true },
		{ "MAX RUN", true }, { "TOTAL RUN", true },
		{ of_one_user ? "SHARE OF OWN" : "SHARE", true }, {}
	}, counts[] = {
		{ "PROCESS", false }, { "PID", true }, { "BACKEND", false }, { "COUNTER", false },
		{ "JOBS", true }, { "TOTAL", true }, { "PER JOB", true }, { "UNITS", false }, {}
	}, levels[] = {
		{ "PROCESS", false }, { "PID", true }, { "BACKEND", false }, { "GAUGE", false },
		{ "JOBS", true }, { "MEAN", true }, { "UNITS", false }, {}
	};
	struct source source = { rows, of_owners, KTALLY_COUNTER };
	size_t first = 0;

	/* A job's name stands in for the owner's two columns. */
	if (!of_owners) {
		first = 1;
		times[first] = (struct column){ "JOB", false };
		counts[first] = times[first];
		levels[first] = times[first];
	}
	columns_print(stdout, "\n", times + first, fill_times, &source);
	columns_print(stdout, "\n", counts + first, fill_counts, &source);
	source.kind = KTALLY_GAUGE;
	columns_print(stdout, "\n", levels + first, fill_counts, &source);
}

void print_job_tables(const struct jobs *jobs)
{
	bool of_one_user = jobs_are_one_users(jobs);
	const struct column cores[] = {
		{ "BACKEND", false }, { "CORE", true }, { "JOBS", true },
		{ of_one_user ? "OWN BUSY" : "BUSY", true },
		{ of_one_user ? "OWN UTILISATION" : "UTILISATION", true }, {}
	};

	if (of_one_user && jobs->by[JOBS_BY_NAME].count)
		printf("\nThese are only the jobs of user %u. Others may use the devices too.\n",
		       jobs->replay->start.uid);
	print_group(&jobs->by[JOBS_BY_NAME], false, of_one_user);
	print_group(&jobs->by[JOBS_BY_PROCESS], true, of_one_user);
	columns_print(stdout, "\n", cores, fill_cores, &jobs->by[JOBS_BY_CORE]);
}
