/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_THREAD_H
#define KTALLY_THREAD_H

#include "clock.h"
#include "tracer.h"

/* Lives as long as its file, which the mapping holds: a crash loses nothing that was written. */
struct ktally_thread {
	struct ktally_tracer *tracer;
	struct file *session;		/* holds the tracer */
	struct ktally_pages *ring;	/* the process can write all of it at any time */
	struct pid *process;
	struct pid *pid;		/* NULL for a relayed thread that was not found */
	u64 exec_id;
	bool was_mapped;

	/* Under ktally_lock. */
	u32 id;
	u32 tail;
	u32 lost;
	u64 position;
	u64 tag;
	u16 tag_flags;			/* KTALLY_EVENTS_TAG_ZERO or 0 */
	u64 last_time;
	u64 drained_at;			/* later than every event that is being drained */
	u16 too_early[KTALLY_MAX_CAPTURES];	/* waiting events from before each start */
	char process_comm[KTALLY_COMM_SIZE];
	char thread_comm[KTALLY_COMM_SIZE];
};

void ktally_thread_note_names(struct ktally_thread *thread);

/* These need ktally_lock. Leaving drains the ring, and lets go of the lock at times. */
int ktally_thread_enter(struct ktally_thread *thread);
void ktally_thread_leave(struct ktally_thread *thread);

#endif
