/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PLAN_H
#define KTALLY_PLAN_H

#include "cells.h"

struct ktally_column;
struct ktally_selection;

/* How a tick reads one column: from these alone, if it has one live share at most. */
struct ktally_term {
	struct ktally_value settled;
	struct ktally_cells cells;
	const struct ktally_column *column;	/* in place of those, for any other */
};

/* One RCU read section holds both, for the terms point into shares. */
bool ktally_plan_update(struct ktally_selection *selection, u32 max_lines);
u32 ktally_plan_read(const struct ktally_term *terms, u32 count, u64 now,
		     struct ktally_value *values);

#endif
