/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of a whole capture, from which every report is made. */
#ifndef CLI_CAPTURE_SUMMARY_H
#define CLI_CAPTURE_SUMMARY_H

#include <ktally/analysis.h>

#include "capture/jobs.h"
#include "capture/replay.h"

/**
 * struct summary_row - one key. The real numbers are in its units, or NAN if unknown
 * @entry: its definition
 * @has_delta: it was read twice, so that @delta is known
 * @has_last: it was read at all, so that @last is known
 * @may_have_wrapped: its backend was so late that some counts may be missing
 * @delta: the raw change over the capture
 * @last: its last raw value; for a gauge, the last that was fresh
 * @duration_ns: for how long it was recorded
 * @stale: values that were only the last known, and are in none of the next three
 * @mean: a counter's rate per second, or a gauge's level weighted by time
 * @min: the least rate in an interval, or the least level
 * @max: the greatest
 */
struct summary_row {
	const struct ktally_entry *entry;
	bool has_delta;
	bool has_last;
	bool may_have_wrapped;
	int64_t delta;
	int64_t last;
	uint64_t duration_ns;
	uint64_t stale;
	double mean;
	double min;
	double max;
};

/*
 * Is told, in order of time, each of the figures from which a row's are made: a rate over
 * an interval, or a level at one time. They are in its units. An unknown level is NAN.
 */
typedef void (*summary_plot_fn)(struct series *series, uint64_t start, uint64_t end, double figure);

/* The rows are in order of key, so the sum of a counter's cores comes before them. */
struct summary {
	struct replay replay;
	struct summary_row *rows;
	size_t nr_rows;
	struct ktally_stats *spans;
	struct ktally_call_tree *tree;	/* NULL unless the caller makes one */
	summary_plot_fn plot;		/* NULL unless the caller sets it */
	struct jobs jobs;
};

/* Between the two, the caller may give the replay an onlooker and a context for it. */
void summary_open(struct summary *summary, const char *path);
void summary_run(struct summary *summary);

/* Tells what the figures leave out. */
void summary_explain(const struct summary *summary, say_fn say);

/* Does that, and then as replay_conclude(). */
int summary_conclude(const struct summary *summary, say_fn say);

#endif /* CLI_CAPTURE_SUMMARY_H */
