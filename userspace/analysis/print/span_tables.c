// SPDX-License-Identifier: MIT
/* The statistics as tables. */
#include <analysis/print/columns.h>

#define for_each_row(row, stats) \
	for (size_t index = 0; ((row) = ktally_stats_row(stats, index)); index++)

static void add_names(struct columns *columns, const struct ktally_stats_row *row)
{
	columns_add_name(columns, row->times.name->name);
	columns_add_name(columns, row->times.name->backend);
}

static void add_spans(struct columns *columns, const struct ktally_stats *stats, bool of_drivers)
{
	const struct ktally_stats_row *row;

	for_each_row(row, stats) {
		const struct ktally_times *times = &row->times;
		bool timed = times->count > times->cut;

		if (!times->count || times->name->of_job != of_drivers)
			continue;
		add_names(columns, row);
		columns_add_times(columns, times, !of_drivers);
		columns_add_time(columns, timed, row->p50_ns);
		columns_add_time(columns, timed, row->p99_ns);
		columns_add_time(columns, timed, times->max_ns);
	}
}

static void fill_spans(struct columns *columns, const void *stats)
{
	add_spans(columns, stats, false);
}

static void fill_driver_spans(struct columns *columns, const void *stats)
{
	add_spans(columns, stats, true);
}

/* Six digits, or the whole of a large count. */
static void add_real(struct columns *columns, double value)
{
	double size = value < 0 ? -value : value;
	char text[KTALLY_NUMBER_SIZE];

	ktally_put_formatted(text, sizeof(text), size >= 1e5 && size < 1e18 ? "%.0f" : "%g", value);
	columns_add(columns, text);
}

static void fill_measurements(struct columns *columns, const void *stats)
{
	const struct ktally_stats_row *row;

	for_each_row(row, stats) {
		for (const struct ktally_measured *one = row->measured; one; one = one->next) {
			add_names(columns, row);
			columns_add_name(columns, one->name->name);
			columns_add_count(columns, one->count);
			add_real(columns, one->total);
			add_real(columns, one->total / one->count);
			add_real(columns, one->min);
			add_real(columns, one->max);
			columns_add_name(columns, one->name->backend);
		}
	}
}

static void fill_instants(struct columns *columns, const void *stats)
{
	const struct ktally_stats_row *row;

	for_each_row(row, stats) {
		if (!row->instants)
			continue;
		add_names(columns, row);
		columns_add_count(columns, row->instants);
	}
}

void ktally_stats_print(const struct ktally_stats *stats, FILE *out)
{
	columns_print(out, "\n", "SPAN,BACKEND,>COUNT,>CUT,>TOTAL,>SELF,>MEAN,>MIN,>P50,>P99,>MAX",
		      fill_spans, stats);
	columns_print(out, "\n", "SPAN,BACKEND,MEASUREMENT,>COUNT,>TOTAL,>MEAN,>MIN,>MAX,UNITS",
		      fill_measurements, stats);
	columns_print(out, "\n", "INSTANT,BACKEND,>COUNT", fill_instants, stats);
	columns_print(out, "\n", "DRIVER SPAN,BACKEND,>COUNT,>CUT,>TOTAL,>MEAN,>MIN,>P50,>P99,>MAX",
		      fill_driver_spans, stats);
}
