// SPDX-License-Identifier: GPL-2.0
/* The report's tables of jobs. */
#include <math.h>

#include <analysis/print/columns.h>

#include "report/report.h"

struct source {
	const struct ktally_job_stats *jobs;
	enum ktally_job_grouping grouping;
	enum ktally_kind kind;	/* of the counts in the table */
};

static void add_identity(struct columns *columns, const struct source *source,
			 const struct ktally_job_row *row)
{
	columns_add_name(columns, row->name);
	if (source->grouping == KTALLY_JOBS_BY_PROCESS)
		columns_add(columns, ktally_format_rounded(row->number).text);
	columns_add_name(columns, row->backend);
}

static void add_mean_and_max(struct columns *columns, const struct ktally_times *times)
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
	const struct ktally_job_row *row;

	for_each_job_row(row, source->jobs, source->grouping) {
		add_identity(columns, source, row);
		columns_add_count(columns, row->count);
		add_mean_and_max(columns, &row->wait);
		add_mean_and_max(columns, &row->run);
		columns_add_time(columns, row->run.count, row->run.total_ns);
		add_percentage(columns, row->own_share);
	}
}

static void add_count(struct columns *columns, const struct ktally_job_count *count)
{
	const struct ktally_counter_info *info = &count->series->entry.info;

	columns_add_name(columns, info->key);
	columns_add_count(columns, count->jobs);
	if (info->kind != KTALLY_GAUGE)
		columns_add(columns, !count->jobs ? "unknown" :
				     ktally_format_scaled(count->delta, info->multiplier).text);
	columns_add(columns, count->jobs ? ktally_format_rounded(count->mean).text : "unknown");
	columns_add_name(columns, info->units);
}

static void fill_counts(struct columns *columns, const void *context)
{
	const struct source *source = context;
	const struct ktally_job_row *row;

	for_each_job_row(row, source->jobs, source->grouping) {
		for (struct ktally_job_count *count = row->counts; count; count = count->next) {
			if (count->series->entry.info.kind != source->kind)
				continue;
			add_identity(columns, source, row);
			add_count(columns, count);
		}
	}
}

static void fill_cores(struct columns *columns, const void *jobs)
{
	const struct ktally_job_row *row;

	for_each_job_row(row, jobs, KTALLY_JOBS_BY_CORE) {
		columns_add_name(columns, row->backend);
		columns_add_count(columns, row->number);
		columns_add_count(columns, row->count);
		columns_add_time(columns, true, row->busy_ns);
		add_percentage(columns, row->own_utilisation);
	}
}

static void print_group(const struct ktally_job_stats *jobs, enum ktally_job_grouping grouping,
			bool of_one_user)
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
	struct source source = { jobs, grouping, KTALLY_COUNTER };
	size_t first = 0;

	/* A job's name stands in for the owner's two columns. */
	if (grouping == KTALLY_JOBS_BY_NAME) {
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

void print_job_tables(const struct summary *summary)
{
	bool of_one_user = summary_is_one_users(summary);
	const struct column cores[] = {
		{ "BACKEND", false }, { "CORE", true }, { "JOBS", true },
		{ of_one_user ? "OWN BUSY" : "BUSY", true },
		{ of_one_user ? "OWN UTILISATION" : "UTILISATION", true }, {}
	};

	if (of_one_user && ktally_job_stats_row(summary->jobs, KTALLY_JOBS_BY_NAME, 0))
		printf("\nThese are only the jobs of user %u. Others may use the devices too.\n",
		       summary->replay.capture->start->uid);
	print_group(summary->jobs, KTALLY_JOBS_BY_NAME, of_one_user);
	print_group(summary->jobs, KTALLY_JOBS_BY_PROCESS, of_one_user);
	columns_print(stdout, "\n", cores, fill_cores, summary->jobs);
}
