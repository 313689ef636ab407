/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned columns on standard output. */
#ifndef CLI_UTIL_TABLE_H
#define CLI_UTIL_TABLE_H

#include <analysis/print/columns.h>

/* It starts as zeros. */
struct table {
	char **cells;
	size_t nr_cells;
};

/* Cells fill rows from left to right. Any text is safe. */
void table_add(struct table *table, const char *text);

/* Prints the table and frees its cells. @titles are as for columns_print(). */
void table_print(struct table *table, const char *titles);

#endif /* CLI_UTIL_TABLE_H */
