/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows of items along the time axis, in bounded memory. The strips of one pool share
 * a budget. When that is spent, the pool's resolution grows, and neighbours that
 * together fit in it are merged. So whatever is longer than that stays exact.
 */
#ifndef CLI_REPORT_HTML_ROW_H
#define CLI_REPORT_HTML_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/output.h"

/* Every item starts with this. */
struct stretch {
	uint64_t start;
	uint64_t end;
};

/**
 * struct pool - fill in the first four fields and leave the rest zero
 * @item_size: in bytes
 * @budget: how many items it may hold
 * @per_strip: what each strip adds to that; at least 2
 * @merge: gives @item what @next has, but for its end
 * @resolution: the longest that a merged item can be, or 0 while nothing is merged
 * @count: the items that it holds
 * @strips: a list
 */
struct pool {
	size_t item_size;
	size_t budget;
	size_t per_strip;
	void (*merge)(void *item, void *next);
	uint64_t resolution;
	size_t count;
	struct strip *strips;
};

struct strip {
	struct pool *pool;
	struct strip *next;
	char *items;
	size_t count;
};

struct strip *strip_new(struct pool *pool);

/* Whether what follows @last, up to @end, becomes a part of it. */
static inline bool pool_merges(const struct pool *pool, const struct stretch *last, uint64_t end)
{
	return pool->resolution && end - last->start <= pool->resolution;
}

/* Copies @item, which starts no sooner than the last one ends. */
void strip_add(struct strip *strip, void *item);

static inline void *strip_item(const struct strip *strip, size_t index)
{
	return strip->items + index * strip->pool->item_size;
}

/*
 * Writes @lead, then a JSON array with an array for each item: how long after the one
 * before it starts, or after @origin; its length; and what @describe adds.
 */
void write_strip(struct output *output, const char *lead, const struct strip *strip,
		 uint64_t origin, void (*describe)(struct output *output, const void *item));

#endif /* CLI_REPORT_HTML_ROW_H */
