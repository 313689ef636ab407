/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned columns on standard output. */
#ifndef CLI_UTIL_TABLE_H
#define CLI_UTIL_TABLE_H

#include <analysis/print/columns.h>

/* Fill in the columns and leave the rest zero. */
struct table {
	struct column columns[KTALLY_MAX_COLUMNS];
	char **cells;
	size_t nr_cells;
};

/* Cells fill rows from left to right. Any text is safe. */
void table_add(struct table *table, const char *text);

/* Prints the table and frees its cells. */
void table_print(struct table *table);

#endif /* CLI_UTIL_TABLE_H */
