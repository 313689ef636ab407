/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_FLIGHT_H
#define KTALLY_FLIGHT_H

#include <linux/xarray.h>

#include "core.h"

struct ktally_capture;
struct ktally_column;

/* In the order in which a reader gets them. */
enum ktally_kept_kind {
	KTALLY_KEPT_PRUNED,	/* counters that have left the selection */
	KTALLY_KEPT_OBJECTS,	/* of processes that have exited, or that were live at the stop */
	KTALLY_KEPT_FORGOTTEN,	/* objects that their process has taken back */
	KTALLY_NR_KEPT_KINDS
};

struct ktally_kept_queue {
	struct xarray entries;
	unsigned long first, next;	/* indexes, which may wrap */
	size_t size;
};

/* What a flight recorder keeps outside its ring. It is under ktally_lock. */
struct ktally_flight {
	struct ktally_kept_queue queues[KTALLY_NR_KEPT_KINDS];
	u32 kib;			/* charged for all of them */
};

void ktally_flight_init(struct ktally_flight *flight);
void ktally_flight_destroy(struct ktally_capture *capture);

/* These return false if there is no room. */
bool ktally_flight_keep_object(struct ktally_capture *capture, enum ktally_kept_kind kind,
			       const struct ktally_record_object *object, u64 needed_until);
bool ktally_flight_keep_pruned(struct ktally_capture *capture, const struct ktally_column *column,
			       struct ktally_value last, u64 time);

size_t ktally_flight_describe(struct ktally_capture *capture, enum ktally_kept_kind kind,
			      u32 *next, void *record);

#endif
