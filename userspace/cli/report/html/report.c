// SPDX-License-Identifier: GPL-2.0
/* The report as a web page, which holds the JSON report and what there is to draw. */
#include <stdlib.h>
#include <string.h>

#include "capture/formats.h"
#include "capture/gap.h"
#include "capture/loss.h"
#include "report/html/page.h"
#include "report/html/plots.h"
#include "report/html/time_row.h"
#include "report/html/timeline.h"
#include "util/allocate.h"
#include "util/text.h"

#define MAX_LOSS_MARKS	2000
#define MAX_NAMES	10000

struct loss_mark {
	struct time_range range;
	struct loss loss;
};

static struct gap_finder gaps;
static struct time_row *loss_marks;
static struct output *page;

static void merge_marks(void *item, void *next)
{
	loss_add(&((struct loss_mark *)item)->loss, &((struct loss_mark *)next)->loss, 1);
}

static void on_sample(struct replay *replay)
{
	gap_note_sample(&gaps, replay);
}

static void on_loss(struct replay *replay)
{
	struct gap gap = gap_take(&gaps, replay);

	if (gap_has_loss(&gap) || gap.loss.causes.suspends)
		time_row_add(loss_marks, &(struct loss_mark){ { gap.start, gap.end }, gap.loss });
}

static void watch_summary(struct summary *summary)
{
	static const struct replay_visitor onlooker = {
		.sample = on_sample,
		.loss = on_loss,
		.trace = {
			.thread_end = timeline_end_thread,
			.span_end = timeline_span,
			.instant = timeline_instant,
			.job = timeline_job,
			.driver_span = timeline_driver_span,
		},
	};
	static struct row_pool pool = {
		.item_size = sizeof(struct loss_mark),
		.budget = MAX_LOSS_MARKS,
		.per_row = 2,
		.merge = merge_marks,
	};

	loss_marks = time_row_new(&pool);
	summary->replay.onlooker = &onlooker;
	summary->plot = plot_figure;
}

/* Adds an item to the array that is being written, which has one already. */
static PRINTF_LIKE void write_note(const char *format, ...)
{
	va_list arguments;
	char *note, *valid;

	va_start(arguments, format);
	note = vformat_text(format, arguments);
	va_end(arguments);
	valid = text_valid(note);
	line_text(page, ",", valid);
	free(valid);
	free(note);
}

/* Whether it has a suspend, whether the tracks lost data, whether the plots did, and its notes. */
static void describe_mark(struct output *output, const void *item)
{
	const struct loss *loss = &((const struct loss_mark *)item)->loss;
	const struct ktally_loss *totals = &loss->totals;

	line_boolean(output, ",", loss->causes.suspends);
	line_boolean(output, ",", totals->left_out || totals->lost_spans || totals->lost_jobs);
	line_boolean(output, ",",
		     totals->left_out || totals->missed || totals->lost || totals->lost_reports);
	explain_loss(loss, write_note);
}

static void write_drawing(struct summary *summary)
{
	const struct replay *replay = &summary->replay;
	char *name = text_valid(replay->name), *scope = replay_describe_scope(replay);

	line_text(page, "{\"name\":", name);
	line_text(page, ",\"scope\":", scope);
	free(name);
	free(scope);
	line_number(page, ",\"overwritten_ns\":", replay_overwritten_ns(replay));
	output_puts(page, ",\"loss_notes\":[null");
	if (replay->damage)
		write_note("the file is damaged: %s; what came before that was read",
			   replay->damage);
	replay_explain(replay, write_note);
	output_puts(page, "],\"notes\":[null");
	summary_explain(summary, write_note);
	if (ktally_stats_row(summary->spans, MAX_NAMES) ||
	    summary->jobs.by[JOBS_BY_NAME].count > MAX_NAMES)
		write_note("the tables stop at %d names; 'ktally report' has them all", MAX_NAMES);
	write_time_row(page, "],\"losses\":", loss_marks, replay->start.head.time, describe_mark);
	output_puts(page, ",\n");
	write_plots(page, replay);
	output_puts(page, ",\n");
	write_timeline(page, replay);
	output_puts(page, "}");
}

static void write_statistics(struct summary *summary)
{
	struct lines lines = { page, &summary->replay, .in_array = true };

	output_puts(page, "{");
	write_summary_members(&lines, summary, MAX_NAMES);
	output_puts(page, "}");
}

static void write_data(void (*write_json)(struct summary *summary), struct summary *summary)
{
	output_escape_markup(page, true);
	write_json(summary);
	output_escape_markup(page, false);
}

/* Writes the template up to its next {{name}}, and returns what follows that. */
static const char *write_template(const char *template)
{
	const char *slot = strstr(template, "{{");

	output_put(page, template, slot - template);
	return strstr(slot, "}}") + strlen("}}");
}

void report_as_html(struct summary *summary)
{
	const char *rest;

	watch_summary(summary);
	summary_run(summary);

	page = output_open("-");
	rest = write_template(page_html);
	output_puts(page, page_style);
	rest = write_template(rest);
	write_data(write_statistics, summary);
	rest = write_template(rest);
	write_data(write_drawing, summary);
	rest = write_template(rest);
	output_puts(page, page_script);
	output_puts(page, rest);
	output_end_report(page);
}
