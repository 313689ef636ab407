/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows of items along the time axis, in bounded memory. The rows of one pool share
 * a budget. When that is spent, the pool's resolution grows, and neighbours that
 * together fit in it are merged. So whatever is longer than that stays exact.
 */
#ifndef CLI_REPORT_HTML_TIME_ROW_H
#define CLI_REPORT_HTML_TIME_ROW_H

#include <analysis/print/json.h>

/* Every item starts with this. */
struct time_range {
	uint64_t start;
	uint64_t end;
};

/**
 * struct row_pool - fill in the first four fields and leave the rest zero
 * @item_size: in bytes
 * @budget: how many items it may hold
 * @per_row: what each row adds to that; at least 2
 * @merge: gives @item what @next has, but for its end
 * @resolution: the longest that a merged item can be, or 0 while nothing is merged
 * @count: the items that it holds
 * @rows: a list
 */
struct row_pool {
	size_t item_size;
	size_t budget;
	size_t per_row;
	void (*merge)(void *item, void *next);
	uint64_t resolution;
	size_t count;
	struct time_row *rows;
};

struct time_row {
	struct row_pool *pool;
	struct time_row *next;
	char *items;
	size_t count;
};

struct time_row *time_row_new(struct row_pool *pool);

/* Whether what follows @last, up to @end, becomes a part of it. */
static inline bool pool_merges(const struct row_pool *pool, const struct time_range *last,
			       uint64_t end)
{
	return pool->resolution && end - last->start <= pool->resolution;
}

/* Copies @item, which starts no sooner than the last one ends. */
void time_row_add(struct time_row *row, void *item);

static inline void *time_row_item(const struct time_row *row, size_t index)
{
	return row->items + index * row->pool->item_size;
}

/*
 * Writes a JSON array with an array for each item: how long after the one
 * before it starts, or after @origin; its length; and what @describe adds.
 */
void write_time_row(struct json *json, const char *key, const struct time_row *row,
		    uint64_t origin, void (*describe)(struct json *json, const void *item));

#endif /* CLI_REPORT_HTML_TIME_ROW_H */
