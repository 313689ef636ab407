// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "capture/loss.h"
#include "capture/summary.h"
#include "util/allocate.h"
#include "util/clock.h"
#include "util/number_text.h"

struct interval {
	uint64_t delta;
	uint64_t ns;
};

struct range {
	double min;
	double max;
};

/**
 * struct tally - running statistics of one series, in raw values
 * @series: whose they are
 * @plot: the summary's
 * @unit: what a raw 1 is in its units
 * @delta: the change so far
 * @stale: how many values were
 * @unrated: the part of @delta that came with them, since the last fresh one
 * @rated: the part of @delta that came between @first and @last
 * @timed: it has had a fresh value
 * @compared: it has had a later one
 * @may_have_wrapped: see note_unseen_wrap()
 * @first: the time of the first
 * @last: that of the latest, which never goes back
 * @next_sum: for a sum, the next that waits for the end of the sample
 * @parts_read_at: for a sum, when a core was last read
 * @parts_read: how many were, at that time
 * @kind: what the fields from @range on describe
 * @range: of a counter's change per nanosecond, or of a gauge's level
 * @parts_range: for a sum, the range of all its cores' figures
 * @open: a counter's interval that has not ended yet
 * @held: the interval before it, held back in case @open stays short
 * @has_level: a gauge has not been absent since @level
 * @level: its last fresh sample
 * @area: its level times nanoseconds
 * @area_ns: those nanoseconds
 */
struct tally {
	struct series *series;
	summary_plot_fn plot;
	double unit;
	uint64_t delta;
	uint64_t stale;
	uint64_t unrated;
	uint64_t rated;
	bool timed;
	bool compared;
	bool may_have_wrapped;
	uint64_t first;
	uint64_t last;
	struct tally *next_sum;
	uint64_t parts_read_at;
	uint32_t parts_read;
	enum ktally_kind kind;
	struct range range;
	struct range parts_range;
	struct interval open;
	struct interval held;
	bool has_level;
	int64_t level;
	double area;
	uint64_t area_ns;
};

static void widen(struct range *range, double figure)
{
	range->min = figure < range->min ? figure : range->min;
	range->max = figure > range->max ? figure : range->max;
}

static struct tally *sum_of(const struct tally *tally)
{
	return tally->series->sum ? tally->series->sum->state : NULL;
}

static inline void note_extremes(struct tally *tally, double figure)
{
	widen(&tally->range, figure);
	if (sum_of(tally))
		widen(&sum_of(tally)->parts_range, figure);
}

static void plot(const struct tally *tally, uint64_t end, uint64_t ns, double raw)
{
	if (tally->plot)
		tally->plot(tally->series, end - ns, end, raw * tally->unit);
}

static inline void note_rate(struct tally *tally, struct interval interval, uint64_t end)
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
static inline bool end_interval(struct tally *tally, uint64_t period_ns)
{
	if (tally->open.ns <= period_ns / 2)
		return false;
	note_rate(tally, tally->held, tally->last - tally->open.ns);
	tally->held = tally->open;
	tally->open = (struct interval){};
	return true;
}

/*
 * A sum's interval ends only when all its cores are read together. A core that is also read alone,
 * as for a job, keeps to the sum's intervals, so that their rates add up. If the sum's interval
 * lasts over two periods, the cores are not being read together, and each keeps its own.
 */
static void tally_counter(struct tally *tally, uint64_t ns, uint64_t period_ns)
{
	const struct tally *sum = sum_of(tally);

	tally->rated += tally->unrated;
	tally->open.delta += tally->unrated;
	tally->open.ns += ns;
	if (sum && sum->timed && tally->last <= sum->last - sum->open.ns + 2 * period_ns)
		return;
	if (tally->parts_read < tally->series->nr_parts || !end_interval(tally, period_ns))
		return;
	for (struct series *part = tally->series->parts; part; part = part->next_part)
		end_interval(part->state, period_ns);
}

/* Adds the last @ns, in which the gauge went from its last level to @level. */
static void add_area(struct tally *tally, double level, uint64_t ns)
{
	bool step = tally->series->entry.info.interpolation == KTALLY_STEP;

	if (!tally->has_level)
		return;
	tally->area += (step ? tally->level : (tally->level + level) / 2) * ns;
	tally->area_ns += ns;
}

static inline void tally_gauge(struct tally *tally, uint64_t ns)
{
	int64_t level = tally->series->entry.value;

	add_area(tally, level, ns);
	tally->has_level = true;
	tally->level = level;
	note_extremes(tally, level);
	plot(tally, tally->last, 0, level);
}

static bool has_figures(const struct tally *tally)
{
	return tally->range.min <= tally->range.max;
}

/* Rates and levels do not mix, so a key that comes back as the other kind starts anew. */
static void start_figures(struct tally *tally)
{
	memset(&tally->kind, 0, sizeof(*tally) - offsetof(struct tally, kind));
	tally->kind = tally->series->entry.info.kind;
	tally->range = (struct range){ INFINITY, -INFINITY };
	tally->parts_range = tally->range;
}

static struct tally *tally_of(const struct summary *summary, struct series *series)
{
	struct tally *tally = series->state;

	if (!tally) {
		tally = allocated(calloc(1, sizeof(*tally)));
		tally->series = series;
		tally->plot = summary->plot;
		series->state = tally;
		start_figures(tally);
	}
	if (tally->kind != series->entry.info.kind)
		start_figures(tally);
	tally->unit = scaled(1, series->entry.info.multiplier);
	return tally;
}

static void start_timing(struct tally *tally, uint64_t time)
{
	tally->timed = true;
	tally->first = time;
	tally->last = time;
	tally->unrated = 0;
}

/* The value in a definition is the first reading. A sum has none until all its cores are known. */
static void take_definition(struct tally *tally)
{
	const struct series *series = tally->series;
	const struct ktally_entry *entry = &series->entry;

	if (series->stale || series->nr_stale_parts ||
	    (series->nr_parts && series->nr_parts < entry->info.cores) ||
	    (tally->kind == KTALLY_GAUGE && series_is_absent(series)))
		return;
	if (!tally->timed)
		start_timing(tally, entry->time);
	/* No tick repeats a backend's first level. */
	if (tally->kind == KTALLY_GAUGE && entry->flags & KTALLY_COUNTER_REPORTED &&
	    !has_figures(tally))
		tally_gauge(tally, 0);
}

static void on_define(struct replay *replay, struct series *series)
{
	/* The replay is a summary's first member. */
	const struct summary *summary = (struct summary *)replay;

	/* The sum's tally must exist before its core's level is noted in it. */
	if (series->sum)
		take_definition(tally_of(summary, series->sum));
	take_definition(tally_of(summary, series));
}

static void note_part_read(struct tally *sum, uint64_t time)
{
	sum->parts_read = sum->parts_read_at == time ? sum->parts_read + 1 : 1;
	sum->parts_read_at = time;
}

/* What a flight recorder overwrote is in no gauge's mean. */
static uint64_t kept_ns(const struct replay *replay, uint64_t since)
{
	if (replay->start.head.flags & KTALLY_CAPTURE_FLIGHT)
		since = MAX(since, replay->kept_from);
	return replay->time - MIN(since, replay->time);
}

static void tally_unknown_level(const struct replay *replay, struct tally *tally)
{
	plot(tally, tally->last, 0, NAN);
	if (!series_is_absent(tally->series))
		return;
	add_area(tally, tally->level, kept_ns(replay, tally->last));
	tally->has_level = false;
}

static void end_last_interval(struct tally *tally)
{
	tally->held.delta += tally->open.delta;
	tally->held.ns += tally->open.ns;
	note_rate(tally, tally->held, tally->last);
	tally->held = (struct interval){};
	tally->open = (struct interval){};
}

/* A reported count is stale if the backend was so late that its register may have wrapped. */
static void note_unseen_wrap(struct tally *tally)
{
	tally->may_have_wrapped = true;
	end_last_interval(tally);
	plot(tally, tally->last, 0, NAN);
	tally->timed = false;
}

/* This runs for every value, and a call would add a sixth to its cost. */
__attribute__((always_inline))
static inline void tally_value(const struct replay *replay, const struct series *series)
{
	struct tally *tally = series->state;
	uint64_t before;

	tally->delta += series->delta;
	tally->unrated += series->delta;
	if (!series_is_fresh(series)) {
		tally->stale += series->stale;
		if (tally->kind == KTALLY_GAUGE)
			tally_unknown_level(replay, tally);
		else if (replay->reported && series->stale)
			note_unseen_wrap(tally);
		return;
	}
	if (tally->timed)
		tally->compared = true;
	else
		start_timing(tally, replay->time);
	/* The last tick repeats a backend's count, which was not read at the tick's time. */
	if (tally->kind == KTALLY_COUNTER && series->entry.flags & KTALLY_COUNTER_REPORTED &&
	    !replay->reported && !tally->unrated)
		return;
	before = tally->last;
	tally->last = MAX(before, replay->time);
	if (tally->kind == KTALLY_GAUGE)
		tally_gauge(tally, kept_ns(replay, before));
	else
		tally_counter(tally, tally->last - before, replay->period_ns);
	tally->unrated = 0;
}

/* Sums come last, since they end their cores' intervals. */
static void on_sample(struct replay *replay)
{
	struct tally *sums = NULL;

	for (size_t i = 0; i < replay->series.nr_sampled; i++) {
		const struct series *series = replay->series.sampled[i];
		struct tally *tally = series->state;

		if (series->nr_parts) {
			tally->next_sum = sums;
			sums = tally;
			continue;
		}
		if (series->sum)
			note_part_read(series->sum->state, replay->time);
		tally_value(replay, series);
	}
	for (; sums; sums = sums->next_sum)
		tally_value(replay, sums->series);
}

static void finish_tally(struct tally *tally)
{
	if (tally->kind == KTALLY_COUNTER)
		end_last_interval(tally);
	else if (!has_figures(tally) && series_is_fresh(tally->series))
		tally_gauge(tally, 0);
}

static bool was_read_twice(const struct tally *tally)
{
	return tally->compared || tally->delta;
}

/* The sum of some cores would pass for the counter's total. */
static bool has_delta(const struct tally *tally)
{
	if (tally->kind == KTALLY_GAUGE)
		return has_figures(tally);
	for (const struct series *part = tally->series->parts; part; part = part->next_part)
		if (!was_read_twice(part->state))
			return false;
	return was_read_twice(tally) && !tally->may_have_wrapped;
}

static struct summary_row make_row(const struct series *series)
{
	const struct tally *tally = series->state;
	struct summary_row row = {
		.entry = &series->entry,
		.has_delta = has_delta(tally),
		.may_have_wrapped = tally->may_have_wrapped,
		.delta = tally->delta,
		.duration_ns = tally->last - tally->first,
		.stale = tally->stale,
		.mean = NAN, .min = NAN, .max = NAN,
	};
	struct range range = tally->range;
	double unit = tally->unit;

	if (tally->kind == KTALLY_GAUGE) {
		row.has_last = row.has_delta;
		row.last = tally->level;
	} else {
		row.has_last = row.has_delta || (tally->timed && !series_is_absent(series) &&
						 !series->nr_absent_parts && !row.may_have_wrapped);
		row.last = series->entry.value;
		unit *= NS_PER_SECOND;
	}
	if (!row.has_delta || !has_figures(tally))
		return row;
	if (tally->kind == KTALLY_GAUGE)
		row.mean = unit * (tally->area_ns ? tally->area / tally->area_ns : tally->level);
	else
		row.mean = unit * (int64_t)tally->rated / row.duration_ns;
	/* A sum has reached what one core has, even if the other cores were not read then. */
	if (tally->parts_range.min >= 0)
		range.max = fmax(range.max, tally->parts_range.max);
	/* A negative multiplier swaps the two. */
	row.min = fmin(unit * range.min, unit * range.max);
	row.max = fmax(unit * range.min, unit * range.max);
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

	for (size_t i = 0; i < set->count; i++)
		finish_tally(set->all[i]->state);
	summary->rows = allocated(calloc(set->count + 1, sizeof(*summary->rows)));
	for (size_t i = 0; i < set->count; i++) {
		const struct series *series = set->all[i];

		/* The sum of some cores would pass for the counter's total. */
		if (!series->nr_parts || series->nr_parts >= series->entry.info.cores)
			summary->rows[summary->nr_rows++] = make_row(series);
	}
	qsort(summary->rows, summary->nr_rows, sizeof(*summary->rows), compare_rows);
}

void summary_explain(const struct summary *summary, say_fn say)
{
	for (size_t i = 0; i < summary->nr_rows; i++) {
		const struct summary_row *row = &summary->rows[i];

		if (row->may_have_wrapped)
			say("%s is unknown: its backend was late, and it may have wrapped",
			    row->entry->info.key);
		else if (row->stale)
			say("%s had %llu stale value%s, left out of its rates and levels",
			    row->entry->info.key, (unsigned long long)row->stale,
			    plural(row->stale));
	}
	jobs_explain(&summary->jobs, say);
	if (summary->tree)
		explain_full_tree(ktally_call_tree_left_out(summary->tree), say);
}

int summary_conclude(const struct summary *summary, say_fn say)
{
	summary_explain(summary, say);
	return replay_conclude(&summary->replay, say);
}
