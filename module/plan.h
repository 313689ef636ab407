/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PLAN_H
#define KTALLY_PLAN_H

#include "cells.h"

struct ktally_selection;
struct ktally_view;

/* How a tick reads one value: from a number and some cells, if it has one live share at most. */
struct ktally_term {
	struct ktally_value settled;
	struct ktally_cells cells;
	const struct ktally_view *view;		/* in their place, for any other */
};

struct ktally_plan {
	u64 generation;				/* the views', that it holds for; or 0 */
	struct ktally_term *terms;		/* with room for all that a timer may read */
	u32 nr_terms;
	u32 first_reported, end_reported;	/* bound the active columns that may be skipped */
};

/* One RCU read section holds both, for the terms point into shares. */
bool ktally_plan_update(struct ktally_selection *selection, u64 now, u32 max_lines);
void ktally_terms_read(const struct ktally_term *terms, u32 count, struct ktally_value *values);

#endif
