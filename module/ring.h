/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_RING_H
#define KTALLY_RING_H

#include <linux/irq_work.h>
#include <linux/poll.h>

#include "core.h"
#include "pages.h"

/*
 * One writer at a time, in any context but NMI. The pages are the reader's
 * cursor, the head, and the data twice; the reader can write only the first.
 */
struct ktally_ring {
	struct ktally_pages *area;
	void *data;
	u32 size;
	u32 watermark;
	u64 head;
	u64 oldest;
	u64 overwritten;	/* whole samples that made way */
	u64 spans_overwritten;	/* and instants */
	u8 *spans;		/* a flight recorder's: how many each record of events has */
	bool overwriting;	/* then the reader sees nothing yet */
	bool wanted;		/* poll() sets it; the writer clears it and wakes */
	wait_queue_head_t wait;
	struct irq_work wake_work;
};

u32 ktally_ring_round_size(u32 size);
int ktally_ring_init(struct ktally_ring *ring, u32 size, u32 watermark, bool overwriting);
void ktally_ring_destroy(struct ktally_ring *ring);

void *ktally_ring_reserve(struct ktally_ring *ring, u32 size);
void ktally_ring_note_spans(struct ktally_ring *ring, u32 spans);
void ktally_ring_commit(struct ktally_ring *ring, u32 size);
void ktally_ring_stop_overwriting(struct ktally_ring *ring);

u32 ktally_ring_fill(const struct ktally_ring *ring);
bool ktally_ring_poll(struct ktally_ring *ring);
void ktally_ring_describe(const struct ktally_ring *ring, struct ktally_status *status);
int ktally_ring_mmap(struct ktally_ring *ring, struct vm_area_struct *vma);

#endif
