// SPDX-License-Identifier: GPL-2.0
/* CSV with a row for each value, since counters can appear after the header is written. */
#include <stdlib.h>
#include <string.h>

#include "capture/digits.h"
#include "capture/formats.h"
#include "util/allocate.h"
#include "util/clock.h"
#include "util/output.h"
#include "util/text.h"

/* The parts of a counter's rows that do not change. */
struct fixed_cells {
	char *key;
	char *units;
	size_t key_size;
	size_t units_size;
};

/* Replaces *@cell, which has no NUL, and returns its size. */
static size_t encode_cell(char **cell, const char *raw)
{
	char *text = text_printable(raw);
	char first = text[strspn(text, " ")];
	/* Some spreadsheets split at semicolons. */
	bool quoted = strpbrk(text, "\",;");
	char *end = allocated(realloc(*cell, 2 * strlen(text) + sizeof("\"'\"")));

	*cell = end;
	if (quoted)
		*end++ = '"';
	/* A spreadsheet would run this as a formula. */
	if (first && strchr("=+-@", first))
		*end++ = '\'';
	for (const char *next = text; *next; next++) {
		if (*next == '"')
			*end++ = '"';
		*end++ = *next;
	}
	if (quoted)
		*end++ = '"';
	free(text);
	return end - *cell;
}

static void write_header(struct replay *replay)
{
	output_puts(replay->context,
		    "time_ns,seconds,key,value,delta,scaled_value,scaled_delta,units,stale\n");
}

static void prepare_cells(struct replay *replay __attribute__((unused)), struct series *series)
{
	struct fixed_cells *cells = series->state ?: allocated(calloc(1, sizeof(*cells)));

	cells->key_size = encode_cell(&cells->key, series->entry.info.key);
	cells->units_size = encode_cell(&cells->units, series->entry.info.units);
	series->state = cells;
}

static char *put_numbers(char *end, const struct series *series)
{
	struct ktally_fraction multiplier = series->entry.info.multiplier;
	char *start = end;

	*end++ = ',';
	end = put_integer(end, series->entry.value);
	*end++ = ',';
	end = put_integer(end, series->delta);
	if (multiplier.numerator == 1 && multiplier.denominator == 1)
		return mempcpy(end, start, end - start);
	*end++ = ',';
	end = put_scaled(end, series->entry.value, multiplier);
	*end++ = ',';
	return put_scaled(end, series->delta, multiplier);
}

static void write_rows(struct replay *replay)
{
	struct output *output = replay->context;
	char times[2 * (MAX_NUMBER_SIZE + 1)];
	char *end = put_integer(times, replay->time);
	size_t times_size;

	*end++ = ',';
	end = put_scaled(end, replay->time - replay->start.head.time,
			 (struct ktally_fraction){ 1, NS_PER_SECOND });
	*end++ = ',';
	times_size = end - times;

	for (size_t i = 0; i < replay->series.nr_sampled; i++) {
		const struct series *series = replay->series.sampled[i];
		const struct fixed_cells *cells = series->state;

		if (series_is_absent(series))
			continue;
		end = output_reserve(output, times_size + cells->key_size + cells->units_size +
					     4 * (MAX_NUMBER_SIZE + 1) + sizeof(",,0\n"));
		end = mempcpy(end, times, times_size);
		end = mempcpy(end, cells->key, cells->key_size);
		end = put_numbers(end, series);
		*end++ = ',';
		end = mempcpy(end, cells->units, cells->units_size);
		output->end = mempcpy(end, series->stale ? ",1\n" : ",0\n", strlen(",0\n"));
	}
	replay->abandoned = output->error;
}

const struct replay_visitor csv_export = {
	.begin = write_header,
	.define = prepare_cells,
	.sample = write_rows,
};
