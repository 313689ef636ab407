/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SELECTION_H
#define KTALLY_SELECTION_H

#include <linux/xarray.h>

#include "pattern.h"
#include "scope.h"

/* A counter as one capture sees it. Once selected, it lasts as long as the capture. */
struct ktally_column {
	struct ktally_instance *instance;
	s64 settled;			/* the total in scope that no watched share holds */
	s64 first_value;
	u64 first_time;			/* 0 until it has been part of a running capture */
	s64 parting_value;
	bool parted;			/* deselected while the ring had no room to say so */
	struct list_head unannounced;	/* queued while its record is owed */
};

/* Belongs to the capture's timer, or to whoever holds the capture. */
struct ktally_selection {
	struct ktally_column **active;
	struct ktally_value *values;	/* the last reading of each of @active */
	u32 nr_active;
	u32 watcher;			/* the capture's bit in each provider */
	bool heavy;			/* too much to read with interrupts off */
	u32 nr_columns;
	u32 capacity;			/* of both arrays; at least @nr_columns */
	struct xarray columns;		/* by id */
	struct ktally_patterns *patterns;
	struct ktally_scope scope;
};

void ktally_selection_init(struct ktally_selection *selection, const struct ktally_scope *scope,
			   u32 watcher);
void ktally_selection_destroy(struct ktally_selection *selection);

int ktally_selection_prepare(struct ktally_selection *selection,
			     const struct ktally_patterns *patterns);
void ktally_selection_replace(struct ktally_selection *selection,
			      struct ktally_patterns *patterns, bool last_reading_lost);
struct ktally_column *ktally_selection_offer(struct ktally_selection *selection,
					     struct ktally_instance *instance);

s64 ktally_selection_read_column(const struct ktally_selection *selection,
				 const struct ktally_column *column);
bool ktally_selection_read_in_timer(struct ktally_selection *selection);
void ktally_selection_read(struct ktally_selection *selection);
u32 ktally_selection_read_last(struct ktally_selection *selection);

#endif
