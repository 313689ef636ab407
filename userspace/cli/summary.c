// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "figure.h"
#include "summary.h"

struct interval {
	uint64_t delta;
	uint64_t ns;
};

/**
 * struct tally - running statistics of one series, in raw values
 * @delta: the change so far
 * @first: when it was defined
 * @last: its latest time, which never goes back
 * @min: a counter's least change per nanosecond, or a gauge's least level
 * @max: the greatest
 * @open: a counter's interval that is still too short to give a rate
 * @held: the interval before it, held back in case @open stays short
 * @level: a gauge's last sample, or NAN
 * @area: its level times nanoseconds
 * @area_ns: those nanoseconds
 * @kind: what the fields from @min on describe
 */
struct tally {
	uint64_t delta;
	uint64_t first;
	uint64_t last;
	double min;
	double max;
	struct interval open;
	struct interval held;
	double level;
	double area;
	uint64_t area_ns;
	enum ktally_kind kind;
};

static void start_tally(struct series *series)
{
	struct tally *tally = series->state;

	if (tally && tally->kind == series->entry.info.kind)
		return;
	if (!tally) {
		tally = allocated(calloc(1, sizeof(*tally)));
		tally->first = series->entry.time;
		tally->last = series->entry.time;
		series->state = tally;
	}
	/* Rates and levels do not mix, so a key that comes back as the other kind starts anew. */
	*tally = (struct tally){
		.delta = tally->delta, .first = tally->first, .last = tally->last,
		.min = INFINITY, .max = -INFINITY, .level = NAN, .kind = series->entry.info.kind,
	};
}

static void on_define(struct replay *replay __attribute__((unused)), struct series *series)
{
	start_tally(series);
	if (series->sum)
		start_tally(series->sum);
}

static void note_extremes(struct tally *tally, double figure)
{
	tally->min = figure < tally->min ? figure : tally->min;
	tally->max = figure > tally->max ? figure : tally->max;
}

static void note_rate(struct tally *tally, struct interval interval)
{
	if (interval.ns)
		note_extremes(tally, (double)(int64_t)interval.delta / interval.ns);
}

/*
 * One count in a sliver of time would pass for a huge rate, so an interval
 * under half a period joins the next, or at the end the one before.
 */
static void tally_counter(struct tally *tally, int64_t delta, uint64_t ns, uint64_t period_ns)
{
	tally->open.delta += delta;
	tally->open.ns += ns;
	if (tally->open.ns <= period_ns / 2)
		return;
	note_rate(tally, tally->held);
	tally->held = tally->open;
	tally->open = (struct interval){};
}

static void tally_gauge(struct tally *tally, const struct ktally_entry *entry, uint64_t ns)
{
	double level = entry->value;

	if (!isnan(tally->level)) {
		bool step = entry->info.interpolation == KTALLY_STEP;

		tally->area += (step ? tally->level : (tally->level + level) / 2) * ns;
		tally->area_ns += ns;
	}
	tally->level = level;
	note_extremes(tally, level);
}

static void on_sample(struct replay *replay)
{
	for (size_t i = 0; i < replay->series.nr_sampled; i++) {
		const struct series *series = replay->series.sampled[i];
		struct tally *tally = series->state;
		uint64_t ns = replay->time > tally->last ? replay->time - tally->last : 0;

		tally->last += ns;
		tally->delta += series->delta;
		if (tally->kind == KTALLY_GAUGE)
			tally_gauge(tally, &series->entry, ns);
		else
			tally_counter(tally, series->delta, ns, replay->period_ns);
	}
}

static struct summary_row finish_row(const struct series *series)
{
	const struct ktally_entry *entry = &series->entry;
	struct tally *tally = series->state;
	struct summary_row row = {
		entry, tally->delta, tally->last - tally->first, NAN, NAN, NAN
	};
	double unit = scaled(1, entry->info.multiplier);

	if (tally->kind == KTALLY_GAUGE) {
		note_extremes(tally, isnan(tally->level) ? (double)entry->value : tally->level);
		row.mean = unit * (tally->area_ns ? tally->area / tally->area_ns : entry->value);
	} else {
		unit *= NS_PER_SECOND;
		tally->held.delta += tally->open.delta;
		tally->held.ns += tally->open.ns;
		note_rate(tally, tally->held);
		if (row.duration_ns)
			row.mean = unit * row.delta / row.duration_ns;
	}
	/* A negative multiplier swaps the two. */
	if (tally->min <= tally->max) {
		row.min = fmin(unit * tally->min, unit * tally->max);
		row.max = fmax(unit * tally->min, unit * tally->max);
	}
	return row;
}

/* By version, so that core2 comes before core10. */
static int compare_rows(const void *a, const void *b)
{
	return strverscmp(((const struct summary_row *)a)->entry->info.key,
			  ((const struct summary_row *)b)->entry->info.key);
}

void summary_open(struct summary *summary, const char *path)
{
	*summary = (struct summary){};
	replay_open(&summary->replay, path);
	summary->replay.series.keep_sums = true;
}

void summary_run(struct summary *summary)
{
	static const struct replay_visitor visitor = { .define = on_define, .sample = on_sample };
	struct series_set *set = &summary->replay.series;

	replay_run(&summary->replay, &visitor);

	summary->rows = allocated(calloc(set->count + 1, sizeof(*summary->rows)));
	for (size_t i = 0; i < set->count; i++) {
		const struct series *series = set->all[i];

		/* The sum of some cores would pass for the counter's total. */
		if (!series->nr_parts || series->nr_parts >= series->entry.info.cores)
			summary->rows[summary->nr_rows++] = finish_row(series);
	}
	qsort(summary->rows, summary->nr_rows, sizeof(*summary->rows), compare_rows);
}
