// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "capture/line.h"
#include "report/html/row.h"
#include "util/allocate.h"

struct strip *strip_new(struct pool *pool)
{
	struct strip *strip = allocated(calloc(1, sizeof(*strip)));

	strip->pool = pool;
	strip->next = pool->strips;
	pool->strips = strip;
	pool->budget += pool->per_strip;
	return strip;
}

static bool merge_into_last(struct strip *strip, struct stretch *item)
{
	struct stretch *last = strip->count ? strip_item(strip, strip->count - 1) : NULL;
	const struct pool *pool = strip->pool;

	if (!last || !pool_merges(pool, last, item->end))
		return false;
	pool->merge(last, item);
	last->end = item->end;
	return true;
}

/* Lowers *@closest to the least resolution at which more of @strip could merge. */
static void compact(struct strip *strip, uint64_t *closest)
{
	size_t count = strip->count, size = strip->pool->item_size, room = 1;
	struct stretch *last = NULL;

	strip->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct stretch *item = strip_item(strip, i);

		if (merge_into_last(strip, item))
			continue;
		if (last)
			*closest = MIN(*closest, item->end - last->start);
		last = strip_item(strip, strip->count++);
		if (last != item)
			memcpy(last, item, size);
	}
	strip->pool->count -= count - strip->count;

	/* Strips that are busy in turn must not each keep room for the whole budget. */
	while (room < strip->count)
		room *= 2;
	strip->items = allocated(reallocarray(strip->items, room, size));
}

/* At the coarsest, each strip is one item, so this ends. */
static void coarsen(struct pool *pool)
{
	uint64_t closest = 0;

	while (pool->count > pool->budget / 4 * 3 && pool->resolution < UINT64_MAX) {
		pool->resolution = 2 * pool->resolution + 1;
		if (pool->resolution < closest)
			continue;
		closest = UINT64_MAX;
		for (struct strip *strip = pool->strips; strip; strip = strip->next)
			compact(strip, &closest);
	}
}

void strip_add(struct strip *strip, void *item)
{
	struct pool *pool = strip->pool;

	if (merge_into_last(strip, item))
		return;
	strip->items = grow_array(strip->items, strip->count, pool->item_size);
	memcpy(strip_item(strip, strip->count++), item, pool->item_size);
	if (++pool->count > pool->budget)
		coarsen(pool);
}

void write_strip(struct output *output, const char *lead, const struct strip *strip,
		 uint64_t origin, void (*describe)(struct output *output, const void *item))
{
	output_puts(output, lead);
	output_puts(output, "[");
	for (size_t i = 0; i < strip->count; i++) {
		const struct stretch *item = strip_item(strip, i);

		line_signed(output, i ? ",[" : "[", item->start - origin);
		line_number(output, ",", item->end - item->start);
		describe(output, item);
		output_puts(output, "]");
		origin = item->start;
	}
	output_puts(output, "]");
}
