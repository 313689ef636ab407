// SPDX-License-Identifier: GPL-2.0
/* The report for programs: one object, with a line for each counter, span and group of jobs. */
#include <math.h>
#include <stdlib.h>

#include "capture/formats.h"
#include "directory/definition.h"
#include "util/allocate.h"
#include "util/json.h"
#include "util/number_text.h"

static json_t *counter_to_json(const struct summary_row *row)
{
	const struct ktally_entry *entry = row->entry;
	json_t *object = definition_to_json(entry);

	set_member(object, "delta", row->has_delta ? json_integer(row->delta) : json_null());
	set_member(object, "last", row->has_last ? json_integer(row->last) : json_null());
	set_integer(object, "duration_ns", row->duration_ns);
	set_integer(object, "stale", row->stale);
	set_real(object, "scaled_delta",
		 row->has_delta ? scaled(row->delta, entry->info.multiplier) : NAN);
	set_real(object, "scaled_last",
		 row->has_last ? scaled(row->last, entry->info.multiplier) : NAN);
	set_real(object, entry->info.kind == KTALLY_GAUGE ? "mean" : "rate", row->mean);
	set_real(object, "min", row->min);
	set_real(object, "max", row->max);
	return object;
}

static void write_counters(struct output *output, const struct summary *summary)
{
	output_puts(output, ", \"counters\": {");
	for (size_t i = 0; i < summary->nr_rows; i++) {
		const struct summary_row *row = &summary->rows[i];
		json_t *member = allocated(json_object());

		set_member(member, row->entry->info.key, counter_to_json(row));
		output_puts(output, i ? ",\n  " : "\n  ");
		line_members(output, member);
	}
	output_puts(output, "\n}");
}

static void open_array(struct lines *lines, const char *lead, const char *name)
{
	line_text(lines->output, lead, name);
	output_puts(lines->output, ": [");
	lines->count = 0;
}

static void close_array(struct lines *lines)
{
	output_puts(lines->output, lines->count ? "\n]" : "]");
}

static void put_times(struct output *output, const struct ktally_times *times)
{
	bool timed = times->count > times->cut;

	line_text(output, "\"name\":", times->name->name);
	line_text(output, ",\"backend\":", times->name->backend);
	line_number(output, ",\"count\":", times->count);
	line_number(output, ",\"cut\":", times->cut);
	line_number(output, ",\"total_ns\":", times->total_ns);
	line_number(output, ",\"self_ns\":", times->self_ns);
	line_number_or_null(output, ",\"mean_ns\":", timed, timed ? ktally_mean_ns(times) : 0);
	line_number_or_null(output, ",\"min_ns\":", timed, times->min_ns);
	line_number_or_null(output, ",\"max_ns\":", timed, times->max_ns);
}

static void put_measured(struct output *output, const struct ktally_measured *measured)
{
	output_puts(output, ",\"measurements\":[");
	for (; measured; measured = measured->next) {
		line_text(output, "{\"name\":", measured->name->name);
		line_text(output, ",\"units\":", measured->name->backend);
		line_number(output, ",\"count\":", measured->count);
		line_real(output, ",\"total\":", measured->total);
		line_real(output, ",\"mean\":", measured->total / measured->count);
		line_real(output, ",\"min\":", measured->min);
		line_real(output, ",\"max\":", measured->max);
		output_puts(output, measured->next ? "}," : "}");
	}
	output_puts(output, "]");
}

static void write_spans(struct lines *lines, const char *name, const struct ktally_stats *stats,
			bool of_drivers, size_t max_names)
{
	const struct ktally_stats_row *row;

	open_array(lines, ", ", name);
	for (size_t i = 0; i < max_names && (row = ktally_stats_row(stats, i)); i++) {
		bool timed = row->times.count > row->times.cut;

		if (!row->times.count || row->times.name->of_job != of_drivers)
			continue;
		put_times(line_open(lines), &row->times);
		line_number_or_null(lines->output, ",\"p50_ns\":", timed, row->p50_ns);
		line_number_or_null(lines->output, ",\"p99_ns\":", timed, row->p99_ns);
		put_measured(lines->output, row->measured);
		line_close(lines);
	}
	close_array(lines);
}

static void write_instants(struct lines *lines, const struct ktally_stats *stats, size_t max_names)
{
	const struct ktally_stats_row *row;

	open_array(lines, ", ", "instants");
	for (size_t i = 0; i < max_names && (row = ktally_stats_row(stats, i)); i++) {
		if (!row->instants)
			continue;
		line_text(line_open(lines), "\"name\":", row->times.name->name);
		line_text(lines->output, ",\"backend\":", row->times.name->backend);
		line_number(lines->output, ",\"count\":", row->instants);
		line_close(lines);
	}
	close_array(lines);
}

static void write_tree(struct lines *lines, const struct ktally_call_tree *tree)
{
	open_array(lines, ", ", "tree");
	for (const struct ktally_call_row *row = NULL; (row = ktally_call_tree_next(tree, row));) {
		put_times(line_open(lines), &row->times);
		line_number(lines->output, ",\"depth\":", row->depth);
		line_close(lines);
	}
	close_array(lines);
}

static void put_job_times(struct output *output, const char *lead, const struct job_times *times)
{
	output_puts(output, lead);
	line_number(output, "{\"total_ns\":", times->total_ns);
	line_number_or_null(output, ",\"mean_ns\":", times->count,
			    times->total_ns / (times->count ?: 1));
	line_number_or_null(output, ",\"min_ns\":", times->count, times->min_ns);
	line_number_or_null(output, ",\"max_ns\":", times->count, times->max_ns);
	output_puts(output, "}");
}

static void put_job_counts(struct output *output, const struct job_row *row)
{
	output_puts(output, ",\"counts\":{");
	for (size_t i = 0; i < row->nr_counts; i++) {
		const struct job_count *count = &row->counts[i];
		const struct ktally_counter_info *info = &count->series->entry.info;

		line_text(output, i ? "," : "", info->key);
		if (info->kind == KTALLY_GAUGE) {
			line_real(output, ":{\"mean\":", job_count_mean(count));
		} else if (count->jobs) {
			line_signed(output, ":{\"delta\":", count->delta);
			line_real(output, ",\"scaled_delta\":",
				  scaled((int64_t)count->delta, info->multiplier));
		} else {
			output_puts(output, ":{\"delta\":null,\"scaled_delta\":null");
		}
		line_number(output, ",\"jobs\":", count->jobs);
		line_number(output, ",\"stale\":", count->unknown);
		output_puts(output, "}");
	}
	output_puts(output, "}");
}

static void put_job_row(struct output *output, const struct job_row *row,
			enum job_grouping grouping, bool of_one_user)
{
	line_text(output, "\"backend\":", row->backend);
	if (grouping == JOBS_BY_NAME) {
		line_text(output, ",\"name\":", row->name);
	} else if (grouping == JOBS_BY_PROCESS) {
		line_signed(output, ",\"pid\":", row->number);
		line_text(output, ",\"comm\":", row->name);
	} else {
		line_signed(output, ",\"core\":", row->number);
		line_number(output, ",\"busy_ns\":", busy_total(&row->busy));
		line_real(output, ",\"utilisation\":", of_one_user ? NAN : row->utilisation);
		if (of_one_user)
			line_real(output, ",\"own_utilisation\":", row->utilisation);
	}
	line_number(output, ",\"count\":", row->count);
	line_number(output, ",\"cut\":", row->cut);
	line_number(output, ",\"cancelled\":", row->cancelled);
	put_job_times(output, ",\"wait\":", &row->wait);
	put_job_times(output, ",\"run\":", &row->run);
	line_real(output, ",\"share\":", of_one_user ? NAN : row->share);
	if (of_one_user)
		line_real(output, ",\"own_share\":", row->share);
	if (grouping != JOBS_BY_CORE)
		put_job_counts(output, row);
}

static void write_jobs(struct lines *lines, const struct jobs *jobs, size_t max_names)
{
	static const char *const names[] = {
		[JOBS_BY_NAME] = "names", [JOBS_BY_PROCESS] = "processes", [JOBS_BY_CORE] = "cores",
	};

	for (enum job_grouping grouping = 0; grouping < ARRAY_SIZE(names); grouping++) {
		open_array(lines, grouping ? ", " : ", \"jobs\": {", names[grouping]);
		for (size_t i = 0; i < jobs->by[grouping].count && i < max_names; i++) {
			put_job_row(line_open(lines), jobs->by[grouping].all[i], grouping,
				    jobs_are_one_users(jobs));
			line_close(lines);
		}
		close_array(lines);
	}
	output_puts(lines->output, "}");
}

static void write_inference(void *context, const struct ktally_inference_info *inference)
{
	struct output *output = line_open(context);

	line_number(output, "\"tag\":", inference->tag);
	line_signed(output, ",\"pid\":", inference->pid);
	line_text(output, ",\"comm\":", inference->comm);
	line_number(output, ",\"time_ns\":", inference->begin);
	line_number_or_null(output, ",\"duration_ns\":", !inference->cut,
			    inference->end - inference->begin);
	line_boolean(output, ",\"cut\":", inference->cut);
	output_puts(output, ",\"spans\":[");
	for (const struct ktally_inference_row *row = inference->rows; row; row = row->next) {
		output_puts(output, "{");
		put_times(output, &row->times);
		output_puts(output, row->next ? "}," : "}");
	}
	output_puts(output, "]");
	line_close(context);
}

void write_summary_members(struct lines *lines, const struct summary *summary, size_t max_names)
{
	json_t *facts = allocated(json_object());

	set_start_members(facts, &summary->replay);
	set_end_members(facts, &summary->replay);
	line_members(lines->output, facts);
	write_counters(lines->output, summary);
	write_spans(lines, "spans", summary->spans, false, max_names);
	write_instants(lines, summary->spans, max_names);
	write_spans(lines, "driver_spans", summary->spans, true, max_names);
	write_jobs(lines, &summary->jobs, max_names);
	if (summary->tree)
		write_tree(lines, summary->tree);
}

void report_as_json(struct summary *summary, enum report_listing listing)
{
	struct lines lines = { output_open("-"), &summary->replay, .in_array = true };
	struct ktally_inferences *inferences = NULL;

	output_puts(lines.output, "{");
	if (listing == LIST_EVENTS) {
		open_array(&lines, "", "events");
		write_trace_json(&lines);
	} else if (listing == LIST_INFERENCES) {
		open_array(&lines, "", "inferences");
		inferences = allocated(ktally_inferences_new(summary->replay.decoder,
							     write_inference, &lines));
	}
	summary_run(summary);
	ktally_inferences_free(inferences);
	if (listing != LIST_NOTHING) {
		close_array(&lines);
		output_puts(lines.output, ", ");
	}
	write_summary_members(&lines, summary, SIZE_MAX);
	output_puts(lines.output, "}\n");
	output_end_report(lines.output);
}
