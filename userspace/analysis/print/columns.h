/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Aligned columns that hold no rows in memory. */
#ifndef KTALLY_ANALYSIS_PRINT_COLUMNS_H
#define KTALLY_ANALYSIS_PRINT_COLUMNS_H

#include <inttypes.h>

#include <ktally/analysis.h>

#include <analysis/base/text.h>
#include <analysis/print/number.h>

#define KTALLY_MAX_COLUMNS 12

/* A wider cell juts out, so that it does not stretch every other row. */
#define KTALLY_MAX_ALIGNED_WIDTH 72

struct columns {
	size_t count;
	size_t widths[KTALLY_MAX_COLUMNS];
	bool numeric[KTALLY_MAX_COLUMNS];
	FILE *out;		/* NULL while the widths are being found */
	size_t nr_cells;
	int blanks;		/* they wait for the next text, so that no line ends in them */
};

/* Cells fill rows from left to right. @text is printable already. */
static inline void columns_add(struct columns *columns, const char *text)
{
	size_t i = columns->nr_cells++ % columns->count;
	size_t width = ktally_text_width(text);
	int padding = width < columns->widths[i] ? columns->widths[i] - width : 0;
	bool numeric = columns->numeric[i];

	if (!columns->out) {
		if (!padding && width <= KTALLY_MAX_ALIGNED_WIDTH)
			columns->widths[i] = width;
		return;
	}
	columns->blanks += numeric ? padding : 0;
	if (*text) {
		for (; columns->blanks; columns->blanks--)
			putc_unlocked(' ', columns->out);
		for (; *text; text++)
			putc_unlocked(*text, columns->out);
	}
	columns->blanks += (numeric ? 0 : padding) + 2;
	if (i + 1 == columns->count) {
		putc_unlocked('\n', columns->out);
		columns->blanks = 0;
	}
}

/* The most that a decoder's name takes, once printable. */
#define KTALLY_PRINTABLE_NAME_SIZE (KTALLY_TEXT_GROWTH * KTALLY_NAME_SIZE)

static inline void columns_add_name(struct columns *columns, const char *name)
{
	char text[KTALLY_PRINTABLE_NAME_SIZE];

	ktally_text_clean(text, name, true);
	columns_add(columns, text);
}

static inline void columns_add_count(struct columns *columns, uint64_t count)
{
	char text[KTALLY_NUMBER_SIZE];

	*ktally_put_decimal(text, count, 0) = '\0';
	columns_add(columns, text);
}

static inline void columns_add_time(struct columns *columns, bool known, uint64_t ns)
{
	columns_add(columns, known ? ktally_format_duration(ns).text : "-");
}

/* The cells from COUNT to MIN. */
static inline void columns_add_times(struct columns *columns, const struct ktally_times *times,
				     bool with_self)
{
	bool timed = times->count > times->cut;

	columns_add_count(columns, times->count);
	columns_add_count(columns, times->cut);
	columns_add_time(columns, timed, times->total_ns);
	if (with_self)
		columns_add_time(columns, timed, times->self_ns);
	columns_add_time(columns, timed, timed ? ktally_mean_ns(times) : 0);
	columns_add_time(columns, timed, times->min_ns);
}

typedef void (*columns_fill_fn)(struct columns *columns, const void *source);

/*
 * Commas separate the @titles, and a '>' before one aligns its column to the right. @fill runs
 * twice, to measure and to print. With no @lead, a table with no rows still has its titles; with
 * one, it has nothing at all.
 */
static inline void columns_print(FILE *out, const char *lead, const char *titles,
				 columns_fill_fn fill, const void *source)
{
	char copy[256], *rest = copy, *each[KTALLY_MAX_COLUMNS] = {}, *title;
	struct columns columns = {};

	snprintf(copy, sizeof(copy), "%s", titles);
	for (; columns.count < KTALLY_MAX_COLUMNS &&
	     (title = strsep(&rest, ",")); columns.count++) {
		columns.numeric[columns.count] = *title == '>';
		each[columns.count] = title + (*title == '>');
		columns.widths[columns.count] = strlen(each[columns.count]);
	}
	fill(&columns, source);
	if (lead && !columns.nr_cells)
		return;
	flockfile(out);
	fputs(lead ?: "", out);
	columns.out = out;
	columns.nr_cells = 0;
	for (size_t i = 0; i < KTALLY_MAX_COLUMNS && each[i]; i++)
		columns_add(&columns, each[i]);
	fill(&columns, source);
	funlockfile(out);
}

#endif
