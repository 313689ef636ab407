/* SPDX-License-Identifier: GPL-2.0 */
/* What is on the terminal: the panel's meters under their headings, and a place among them. */
#ifndef CLI_TOP_VIEW_H
#define CLI_TOP_VIEW_H

#include "top/panel.h"

/* A heading is that of its meter's group. */
struct row {
	const struct meter *meter;
	bool heading;
};

/**
 * struct view - starts as zeros but for @panel
 * @panel: what it shows
 * @rows: all of them, on screen or not
 * @nr_rows: how many
 * @nr_meters: how many are not headings
 * @top: the first row on screen
 * @cursor: the selected row
 * @selected: its meter, which the cursor follows when rows come and go
 */
struct view {
	struct panel *panel;
	struct row *rows;
	size_t nr_rows;
	size_t nr_meters;
	size_t top;
	size_t cursor;
	struct meter_id selected;
};

/* Makes the rows anew. Needed after any change to the panel. */
void view_arrange(struct view *view);

/* Moves the cursor by so many rows, as far as there are any. */
void view_move(struct view *view, long rows);

/* Brings the cursor into a window of @height rows. */
void view_scroll(struct view *view, size_t height);

#endif /* CLI_TOP_VIEW_H */
