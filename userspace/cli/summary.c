// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "clock.h"
#include "figure.h"
#include "loss.h"
#include "summary.h"

struct interval {
	uint64_t delta;
	uint64_t ns;
};

/**
 * struct tally - running statistics of one series, in raw values
 * @series: whose they are
 * @plot: the summary's
 * @unit: what a raw 1 is in its units
 * @delta: the change so far
 * @stale: how many values were
 * @unrated: the part of @delta that came with them, since the last fresh one
 * @timed: it has had a fresh value
 * @first: the time of the first
 * @last: that of the latest, which never goes back
 * @min: a counter's least change per nanosecond, or a gauge's least level
 * @max: the greatest
 * @open: a counter's interval that is still too short to give a rate
 * @held: the interval before it, held back in case @open stays short
 * @level: a gauge's last sample, or NAN
 * @area: its level times nanoseconds
 * @area_ns: those nanoseconds
 * @parts_read_at: for a sum, when a core was last read
 * @parts_read: how many were, at that time
 * @kind: what the fields from @min on describe
 */
struct tally {
	struct series *series;
	summary_plot_fn plot;
	double unit;
	uint64_t delta;
	uint64_t stale;
	uint64_t unrated;
	bool timed;
	uint64_t first;
	uint64_t last;
	double min;
	double max;
	struct interval open;
	struct interval held;
	double level;
	double area;
	uint64_t area_ns;
	uint64_t parts_read_at;
	uint32_t parts_read;
	enum ktally_kind kind;
};

static void note_extremes(struct tally *tally, double figure)
{
	tally->min = figure < tally->min ? figure : tally->min;
	tally->max = figure > tally->max ? figure : tally->max;
}

static void plot(const struct tally *tally, uint64_t end, uint64_t ns, double raw)
{
	if (tally->plot)
		tally->plot(tally->series, end - ns, end, raw * tally->unit);
}

static void note_rate(struct tally *tally, struct interval interval, uint64_t end)
{
	double rate;

	if (!interval.ns)
		return;
	rate = (double)(int64_t)interval.delta / interval.ns;
	note_extremes(tally, rate);
	plot(tally, end, interval.ns, rate * NS_PER_SECOND);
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
	note_rate(tally, tally->held, tally->last - tally->open.ns);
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
	plot(tally, tally->last, 0, level);
}

static void start_tally(const struct summary *summary, struct series *series)
{
	double unit = scaled(1, series->entry.info.multiplier);
	struct tally *tally = series->state;

	if (tally && tally->kind == series->entry.info.kind) {
		tally->unit = unit;
		return;
	}
	if (!tally) {
		tally = allocated(calloc(1, sizeof(*tally)));
		tally->timed = !series->stale;
		tally->first = series->entry.time;
		tally->last = series->entry.time;
		series->state = tally;
	}
	/* Rates and levels do not mix, so a key that comes back as the other kind starts anew. */
	*tally = (struct tally){
		.series = series, .plot = summary->plot, .unit = unit,
		.delta = tally->delta, .stale = tally->stale, .unrated = tally->unrated,
		.timed = tally->timed, .first = tally->first, .last = tally->last,
		.min = INFINITY, .max = -INFINITY, .level = NAN, .kind = series->entry.info.kind,
	};
	/* No tick repeats a backend's first level. A sum has none until all its cores are known. */
	if (tally->kind == KTALLY_GAUGE && series->entry.flags & KTALLY_COUNTER_REPORTED &&
	    !series->stale && !series->nr_parts)
		tally_gauge(tally, &series->entry, 0);
}

static void on_define(struct replay *replay, struct series *series)
{
	/* The replay is a summary's first member. */
	const struct summary *summary = (struct summary *)replay;

	start_tally(summary, series);
	if (series->sum)
		start_tally(summary, series->sum);
}

static void note_part_read(struct tally *sum, uint64_t time)
{
	sum->parts_read = sum->parts_read_at == time ? sum->parts_read + 1 : 1;
	sum->parts_read_at = time;
}

/* A backend can read one core alone, and the others' counts then arrive in a later interval. */
static bool lacks_parts(const struct series *series)
{
	const struct tally *tally = series->state;

	return series->entry.flags & KTALLY_COUNTER_REPORTED &&
	       tally->parts_read < series->nr_parts;
}

static void tally_value(const struct replay *replay, const struct series *series)
{
	struct tally *tally = series->state;
	uint64_t ns;

	tally->delta += series->delta;
	tally->unrated += series->delta;
	tally->stale += series->stale;
	if (series->stale && tally->kind == KTALLY_GAUGE)
		plot(tally, tally->last, 0, NAN);
	if (series->stale)
		return;
	if (!tally->timed) {
		tally->timed = true;
		tally->first = replay->time;
		tally->last = replay->time;
	}
	/* The last tick repeats a backend's count, which was not read at the tick's time. */
	if (tally->kind == KTALLY_COUNTER && series->entry.flags & KTALLY_COUNTER_REPORTED &&
	    !replay->reported && !tally->unrated)
		return;
	ns = replay->time > tally->last ? replay->time - tally->last : 0;
	tally->last += ns;
	if (tally->kind == KTALLY_GAUGE)
		tally_gauge(tally, &series->entry, ns);
	else
		tally_counter(tally, tally->unrated, ns,
			      lacks_parts(series) ? UINT64_MAX : replay->period_ns);
	tally->unrated = 0;
}

static void on_sample(struct replay *replay)
{
	for (size_t i = 0; i < replay->series.nr_sampled; i++)
		if (replay->series.sampled[i]->sum)
			note_part_read(replay->series.sampled[i]->sum->state, replay->time);
	for (size_t i = 0; i < replay->series.nr_sampled; i++)
		tally_value(replay, replay->series.sampled[i]);
}

static struct summary_row finish_row(const struct series *series)
{
	const struct ktally_entry *entry = &series->entry;
	struct tally *tally = series->state;
	struct summary_row row = {
		entry, tally->delta, tally->last - tally->first, tally->stale, NAN, NAN, NAN
	};
	double unit = tally->unit;

	if (tally->kind == KTALLY_GAUGE) {
		if (isnan(tally->level) && tally->timed)
			tally_gauge(tally, entry, 0);
		row.mean = unit * (tally->area_ns ? tally->area / tally->area_ns : tally->level);
	} else {
		unit *= NS_PER_SECOND;
		tally->held.delta += tally->open.delta;
		tally->held.ns += tally->open.ns;
		note_rate(tally, tally->held, tally->last);
		if (row.duration_ns)
			row.mean = unit * (int64_t)(row.delta - tally->unrated) / row.duration_ns;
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
	summary->spans = allocated(ktally_stats_new(summary->replay.decoder));
	jobs_listen(&summary->jobs, &summary->replay);
}

void summary_run(struct summary *summary)
{
	static const struct replay_visitor visitor = { .define = on_define, .sample = on_sample };
	struct series_set *set = &summary->replay.series;

	replay_run(&summary->replay, &visitor);
	series_favour_drivers(set);

	summary->rows = allocated(calloc(set->count + 1, sizeof(*summary->rows)));
	for (size_t i = 0; i < set->count; i++) {
		const struct series *series = set->all[i];

		/* The sum of some cores would pass for the counter's total. */
		if (!series->nr_parts || series->nr_parts >= series->entry.info.cores)
			summary->rows[summary->nr_rows++] = finish_row(series);
	}
	qsort(summary->rows, summary->nr_rows, sizeof(*summary->rows), compare_rows);
}

static void explain_jobs(const struct job_rows *backends, say_fn say)
{
	uint64_t cut = 0, cancelled = 0;

	for (size_t i = 0; i < backends->count; i++) {
		cut += backends->all[i]->cut;
		cancelled += backends->all[i]->cancelled;
	}
	explain_count(say, cut, "job", "had no recorded end, and so no run time");
	explain_count(say, cancelled, "job", "ended without having run");
}

void summary_explain(const struct summary *summary, say_fn say)
{
	for (size_t i = 0; i < summary->nr_rows; i++) {
		const struct summary_row *row = &summary->rows[i];

		if (row->stale)
			say("%s had %llu stale value%s, left out of its rates and levels",
			    row->entry->info.key, (unsigned long long)row->stale,
			    plural(row->stale));
	}
	explain_jobs(&summary->jobs.by[JOBS_BY_BACKEND], say);
	if (summary->tree)
		explain_full_tree(ktally_call_tree_left_out(summary->tree), say);
}

int summary_conclude(const struct summary *summary, say_fn say)
{
	summary_explain(summary, say);
	return replay_conclude(&summary->replay, say);
}
