// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "allocate.h"
#include "table.h"
#include "text.h"

/* A wider cell juts out, so that it does not stretch every other row. */
#define MAX_ALIGNED_WIDTH 72

void table_add(struct table *table, const char *text)
{
	table->cells = grow_array(table->cells, table->nr_cells, sizeof(*table->cells));
	table->cells[table->nr_cells++] = text_printable(text);
}

static void print_row(const struct table *table, const char *const *cells, const size_t *widths,
		      size_t nr_columns)
{
	/* Blanks wait for the next text, so that no line ends in them. */
	int blanks = 0;

	for (size_t i = 0; i < nr_columns; i++) {
		size_t width = text_width(cells[i]);
		int padding = width < widths[i] ? widths[i] - width : 0;
		bool numeric = table->columns[i].numeric;

		blanks += numeric ? padding : 0;
		if (*cells[i]) {
			printf("%*s%s", blanks, "", cells[i]);
			blanks = 0;
		}
		blanks += (numeric ? 0 : padding) + 2;
	}
	putchar('\n');
}

void table_print(struct table *table)
{
	const char *titles[TABLE_MAX_COLUMNS];
	size_t widths[TABLE_MAX_COLUMNS];
	size_t nr_columns = 0;

	do {
		titles[nr_columns] = table->columns[nr_columns].title;
		widths[nr_columns] = text_width(titles[nr_columns]);
	} while (++nr_columns < TABLE_MAX_COLUMNS && table->columns[nr_columns].title);

	for (size_t i = 0; i < table->nr_cells; i++) {
		size_t width = text_width(table->cells[i]);

		if (width > widths[i % nr_columns] && width <= MAX_ALIGNED_WIDTH)
			widths[i % nr_columns] = width;
	}

	print_row(table, titles, widths, nr_columns);
	for (size_t i = 0; i < table->nr_cells; i += nr_columns)
		print_row(table, (const char *const *)&table->cells[i], widths, nr_columns);

	while (table->nr_cells)
		free(table->cells[--table->nr_cells]);
	free(table->cells);
	table->cells = NULL;
}
