/* SPDX-License-Identifier: MIT */
/* A list that allocates nothing, since musl has no <sys/queue.h>. A zeroed one is empty. */
#ifndef KTALLY_LIB_QUEUE_H
#define KTALLY_LIB_QUEUE_H

#include <stddef.h>

struct ktally_link {
	struct ktally_link *next, *previous;
	void *item;	/* what this link is a member of */
};

struct ktally_queue {
	struct ktally_link *first, *last;
};

static inline void ktally_queue_append(struct ktally_queue *queue, struct ktally_link *link,
				       void *item)
{
	*link = (struct ktally_link){ .previous = queue->last, .item = item };
	*(queue->last ? &queue->last->next : &queue->first) = link;
	queue->last = link;
}

static inline void ktally_queue_remove(struct ktally_queue *queue, const struct ktally_link *link)
{
	*(link->previous ? &link->previous->next : &queue->first) = link->next;
	*(link->next ? &link->next->previous : &queue->last) = link->previous;
}

static inline void *ktally_queue_first(const struct ktally_queue *queue)
{
	return queue->first ? queue->first->item : NULL;
}

static inline void *ktally_queue_next(const struct ktally_link *link)
{
	return link->next ? link->next->item : NULL;
}

#endif
