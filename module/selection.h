/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SELECTION_H
#define KTALLY_SELECTION_H

#include <linux/xarray.h>

#include "pattern.h"
#include "plan.h"
#include "view.h"

/* A counter as one capture sees it. Once selected, it stays until it is pruned. */
struct ktally_column {
	struct ktally_view view;
	u32 id;
	bool reported;			/* polled or pushed */
	bool selected;			/* backends read it without a lock */
	bool skipped;			/* the timer's plan leaves it out */
	bool parted;			/* deselected, and the reader may not have its last value */
	bool pruned;			/* its definition has left the directory */
	bool finished;			/* pruned, and its last value has been written */
	bool announced;			/* under the stream's lock */
	u64 last_report;		/* the time of the last polled value that it got, or 0 */
	struct ktally_value first;
	u64 first_time;			/* 0 until it has been part of a running capture */
	s64 parting_value;
	u32 parting_flags;
	struct list_head unannounced;	/* queued while its record is owed, and to be freed */
};

enum ktally_pattern_set { KTALLY_PERIODIC, KTALLY_PER_JOB, KTALLY_NR_PATTERN_SETS };

/* Belongs to the capture's timer, or to whoever holds the capture. */
struct ktally_selection {
	struct ktally_column **active;	/* those that either set of patterns matches */
	u32 nr_active;
	u32 lines;			/* what reading them cost when last counted */
	struct ktally_plan plan;
	struct ktally_value *values;	/* a holder's last reading */
	u32 nr_values;
	u32 nr_columns;
	u32 capacity;			/* of @active and @values; at least @nr_columns */
	u32 kib;			/* charged for the columns and the patterns */
	u64 period_ns;			/* backends read it without a lock */
	struct xarray columns;		/* by id; backends look up in it under RCU */
	struct ktally_patterns *patterns[KTALLY_NR_PATTERN_SETS];
	struct ktally_scope scope;

	/* Jobs read these without a lock. Whatever they find there is a live column. */
	u32 nr_per_job;
	struct ktally_column *per_job[KTALLY_MAX_PER_JOB];
};

void ktally_selection_init(struct ktally_selection *selection, const struct ktally_scope *scope,
			   u32 watcher);
void ktally_selection_destroy(struct ktally_selection *selection);

int ktally_selection_prepare(struct ktally_selection *selection, enum ktally_pattern_set set,
			     const struct ktally_patterns *patterns, char *why);
void ktally_selection_replace(struct ktally_selection *selection, enum ktally_pattern_set set,
			      struct ktally_patterns *patterns, u64 period_ns);
struct ktally_column *ktally_selection_offer(struct ktally_selection *selection,
					     struct ktally_instance *instance);
void ktally_selection_remove_pruned(struct ktally_selection *selection, struct list_head *removed);
void ktally_selection_withdraw(struct ktally_selection *selection);

#endif
