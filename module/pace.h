/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PACE_H
#define KTALLY_PACE_H

#include "core.h"

enum ktally_pacer {
	KTALLY_CALLER,		/* works on its own time */
	KTALLY_HURRIED_CALLER,	/* likewise, and gives up rather than wait for the lock */
	KTALLY_WORKER,		/* works within the budget */
};

/* A long job under ktally_lock, done in steps. It lets go of the lock each millisecond. */
struct ktally_pace {
	enum ktally_pacer pacer;
	u64 locked_at;
	u64 spent_until;	/* when a worker's part of the budget will have paid for its work */
};

/* All need ktally_lock. A worker ends what it begins, and keeps its pace from job to job. */
void ktally_pace_begin(struct ktally_pace *pace, enum ktally_pacer pacer);
void ktally_pace_end_work(struct ktally_pace *pace);

/*
 * Call between two steps. Whatever the caller does not hold may be gone afterwards.
 * Only a hurried caller gets false, and then it no longer has the lock.
 */
bool ktally_pace(struct ktally_pace *pace);

#endif
