/* SPDX-License-Identifier: GPL-2.0 */
/* Paints a view with ncurses, at any size of terminal. */
#ifndef CLI_TOP_DRAW_H
#define CLI_TOP_DRAW_H

#include "top/view.h"

void draw_prepare_colours(void);
void draw_view(struct view *view);

/* How many rows fit between the headers and the footers; at least 1. */
int draw_page_height(void);

#endif /* CLI_TOP_DRAW_H */
