// SPDX-License-Identifier: GPL-2.0
/* The report's tables of jobs. */
#include <math.h>

#include <common/columns.h>

#include "figure.h"
#include "formats/formats.h"

struct source {
	const struct job_rows *rows;
	bool with_pid;
};

static void add_identity(struct columns *columns, const struct source *source,
			 const struct job_row *row)
{
	columns_add_name(columns, row->name);
	if (source->with_pid)
		columns_add(columns, figure_scaled(row->number, UNSCALED).text);
	columns_add_name(columns, row->backend);
}

static void add_mean_and_max(struct columns *columns, const struct job_times *times)
{
	columns_add_time(columns, times->count, times->total_ns / (times->count ?: 1));
	columns_add_time(columns, times->count, times->max_ns);
}

static void add_percentage(struct columns *columns, double fraction)
{
	char text[sizeof("100.0%")] = "-";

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
	double each = scaled((int64_t)count->delta, info->multiplier) / (count->jobs ?: 1);

	columns_add_name(columns, info->key);
	columns_add_count(columns, count->jobs);
	columns_add(columns, figure_scaled(count->delta, info->multiplier).text);
	columns_add(columns, count->jobs ? figure_rounded(each).text : "-");
	columns_add_name(columns, info->units);
}

static void fill_counts(struct columns *columns, const void *context)
{
	const struct source *source = context;

	for (size_t i = 0; i < source->rows->count; i++) {
		const struct job_row *row = source->rows->all[i];

		for (size_t j = 0; j < row->nr_counts; j++) {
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

#define NAME_COLUMNS	{ "JOB", false }, { "BACKEND", false }
#define OWNER_COLUMNS	{ "PROCESS", false }, { "PID", true }, { "BACKEND", false }
#define TIME_COLUMNS	{ "JOBS", true }, { "MEAN WAIT", true }, { "MAX WAIT", true },	\
			{ "MEAN RUN", true }, { "MAX RUN", true }, { "TOTAL RUN", true },	\
			{ "SHARE", true }, {}
#define COUNT_COLUMNS	{ "COUNTER", false }, { "JOBS", true }, { "TOTAL", true },	\
			{ "PER JOB", true }, { "UNITS", false }, {}

void print_job_tables(const struct jobs *jobs)
{
	static const struct column name_times[] = { NAME_COLUMNS, TIME_COLUMNS };
	static const struct column name_counts[] = { NAME_COLUMNS, COUNT_COLUMNS };
	static const struct column owner_times[] = { OWNER_COLUMNS, TIME_COLUMNS };
	static const struct column owner_counts[] = { OWNER_COLUMNS, COUNT_COLUMNS };
	static const struct column cores[] = {
		{ "BACKEND", false }, { "CORE", true }, { "JOBS", true }, { "BUSY", true },
		{ "UTILISATION", true }, {}
	};
	const struct source names = { &jobs->by[JOBS_BY_NAME], false };
	const struct source owners = { &jobs->by[JOBS_BY_PROCESS], true };

	columns_print(stdout, "\n", name_times, fill_times, &names);
	columns_print(stdout, "\n", name_counts, fill_counts, &names);
	columns_print(stdout, "\n", owner_times, fill_times, &owners);
	columns_print(stdout, "\n", owner_counts, fill_counts, &owners);
	columns_print(stdout, "\n", cores, fill_cores, &jobs->by[JOBS_BY_CORE]);
}
