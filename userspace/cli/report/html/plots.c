// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "report/html/plots.h"
#include "report/html/time_row.h"

#define MAX_POINTS	100000
#define POINTS_PER_PLOT	24

/* A rate over an interval, a level at one time, or a run of either. All are NAN if unknown. */
struct point {
	struct time_range range;
	double sum;	/* of each figure times its weight */
	double min;
	double max;
	double weight;
};

static inline void merge_points(void *item, void *next)
{
	struct point *point = item, *other = next;

	if (isnan(other->sum))
		return;
	if (isnan(point->sum)) {
		point->sum = 0;
		point->weight = 0;
	}
	point->weight += other->weight;
	point->sum += other->sum;
	point->min = point->min < other->min ? point->min : other->min;
	point->max = point->max > other->max ? point->max : other->max;
}

static struct row_pool pool = {
	.item_size = sizeof(struct point),
	.budget = MAX_POINTS,
	.per_row = POINTS_PER_PLOT,
	.merge = merge_points,
};

/* A steady figure stays one point, however long it lasts. */
void plot_figure(struct series *series, uint64_t start, uint64_t end, double figure)
{
	double weight = end - start ?: 1;
	struct point point = { { start, end }, figure * weight, figure, figure, weight };
	struct time_row *points = series->onlooker_state ?: time_row_new(&pool);
	struct point *last = points->count ? time_row_item(points, points->count - 1) : NULL;

	series->onlooker_state = points;
	if (last && isnan(figure) && isnan(last->sum))
		return;
	/* Most figures of a long capture merge, which is quicker here than through the row. */
	if (last && (pool_merges(&pool, &last->range, end) ||
		     (last->min == figure && last->max == figure))) {
		merge_points(last, &point);
		last->range.end = end;
	} else {
		time_row_add(points, &point);
	}
}

/* As many digits as a plot can show, where a double's would take most of the page. */
static void put_figure(struct output *output, double figure)
{
	if (!isfinite(figure)) {
		output_puts(output, ",null");
		return;
	}
	output_puts(output, ",");
	output->end = put_real(output_reserve(output, MAX_NUMBER_SIZE), figure, 1e5);
}

static void describe_point(struct output *output, const void *item)
{
	const struct point *point = item;

	if (point->min < point->max) {
		put_figure(output, point->sum / point->weight);
		put_figure(output, point->min);
	}
	put_figure(output, point->max);
}

void write_plots(struct output *output, const struct replay *replay)
{
	const char *lead = "";

	line_number(output, "\"plot_resolution\":", pool.resolution);
	output_puts(output, ",\"plots\":[");
	for (size_t i = 0; i < replay->series.count; i++) {
		const struct series *series = replay->series.all[i];

		if (!series->onlooker_state)
			continue;
		output_puts(output, lead);
		line_text(output, "\n[", series->entry.info.key);
		write_time_row(output, ",", series->onlooker_state, replay->start.head.time,
			       describe_point);
		output_puts(output, "]");
		lead = ",";
	}
	output_puts(output, "]");
}
