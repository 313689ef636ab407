// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "directory/poll_list.h"
#include "util/allocate.h"
#include "util/order.h"

struct reading {
	struct patterns *patterns;
	void (*visit)(const struct ktally_entry *entry, void *context);
	void *context;
	struct ktally_value *polled;	/* in order of id */
	size_t nr_polled;
};

static bool is_wanted(struct reading *reading, const struct ktally_entry *entry)
{
	return !reading->patterns->count || patterns_match(reading->patterns, entry);
}

static int note_polled(const struct ktally_entry *entry, void *context)
{
	struct reading *reading = context;

	if (!(entry->flags & KTALLY_COUNTER_POLLED) || !is_wanted(reading, entry))
		return 0;
	reading->polled = grow_array(reading->polled, reading->nr_polled, sizeof(*reading->polled));
	reading->polled[reading->nr_polled++] = (struct ktally_value){ .id = entry->id };
	return 0;
}

/* One request for all, so that each backend is asked once. It fails if a counter has just gone. */
static int poll_backends(struct reading *reading, int device)
{
	int result;

	do {
		free(reading->polled);
		reading->polled = NULL;
		reading->nr_polled = 0;
		if (patterns_list(reading->patterns, device, note_polled, reading))
			return -1;
		result = ktally_read_totals(device, reading->polled, reading->nr_polled);
	} while (result && errno == ENOENT);
	return result;
}

static int compare_ids(const void *a, const void *b)
{
	const struct ktally_value *first = a, *second = b;

	return order_of(first->id, second->id);
}

static int visit_fresh(const struct ktally_entry *listed, void *context)
{
	struct reading *reading = context;
	const struct ktally_value *polled = NULL;
	struct ktally_entry entry = *listed;

	if (!is_wanted(reading, listed))
		return 0;
	if (reading->nr_polled)
		polled = bsearch(&(struct ktally_value){ .id = entry.id }, reading->polled,
				 reading->nr_polled, sizeof(*polled), compare_ids);
	if (polled) {
		entry.value = polled->value;
		entry.flags &= ~(KTALLY_COUNTER_STALE | KTALLY_COUNTER_ABSENT);
		if (polled->flags & KTALLY_VALUE_ABSENT)
			entry.flags |= KTALLY_COUNTER_ABSENT;
		if (polled->flags & KTALLY_VALUE_STALE)
			entry.flags |= KTALLY_COUNTER_STALE;
	}
	reading->visit(&entry, reading->context);
	return 0;
}

int list_fresh(int device, struct patterns *patterns, say_fn say,
	       void (*visit)(const struct ktally_entry *entry, void *context), void *context)
{
	struct reading reading = { .patterns = patterns, .visit = visit, .context = context };
	int result = poll_backends(&reading, device);

	if (!result) {
		if (*ktally_error())
			say("%s", ktally_error());
		result = patterns_list(patterns, device, visit_fresh, &reading);
	}
	free(reading.polled);
	return result;
}
