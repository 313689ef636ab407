// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "capture/busy.h"
#include "util/allocate.h"

#define MAX_STRETCHES 512

/* They are in order and do not overlap. Only a folded one has idle time in it. */
struct busy_stretch {
	uint64_t begin;
	uint64_t end;
	uint64_t busy_ns;
};

static uint64_t busy_in(struct busy *busy, const struct busy_stretch *stretch, uint64_t part_ns)
{
	uint64_t whole_ns = stretch->end - stretch->begin;

	if (stretch->busy_ns == whole_ns)
		return part_ns;
	busy->estimated |= part_ns != whole_ns;
	return (double)stretch->busy_ns / whole_ns * part_ns;
}

/* Put @stretch in the place of those from @first up to @end. */
static void replace(struct busy *busy, size_t first, size_t end, struct busy_stretch stretch)
{
	if (first == end)
		busy->stretches = grow_array(busy->stretches, busy->count, sizeof(stretch));
	memmove(&busy->stretches[first + 1], &busy->stretches[end],
		(busy->count - end) * sizeof(stretch));
	busy->stretches[first] = stretch;
	busy->count += first + 1 - end;
}

static void fold_older_half(struct busy *busy)
{
	const struct busy half = { .stretches = busy->stretches, .count = busy->count / 2 };

	replace(busy, 0, half.count, (struct busy_stretch){
		half.stretches[0].begin, half.stretches[half.count - 1].end, busy_total(&half) });
}

void busy_add(struct busy *busy, uint64_t begin, uint64_t end)
{
	struct busy_stretch joined = { begin, end, end - begin };
	size_t first, past = busy->count;

	if (begin >= end)
		return;
	while (past && busy->stretches[past - 1].begin > end)
		past--;
	for (first = past; first && busy->stretches[first - 1].end >= begin; first--) {
		const struct busy_stretch *old = &busy->stretches[first - 1];

		if (old->begin < begin) {
			joined.begin = old->begin;
			joined.busy_ns += busy_in(busy, old, begin - old->begin);
		}
		if (old->end > end) {
			joined.end = old->end;
			joined.busy_ns += busy_in(busy, old, old->end - end);
		}
	}
	replace(busy, first, past, joined);
	if (busy->count == MAX_STRETCHES)
		fold_older_half(busy);
}

uint64_t busy_total(const struct busy *busy)
{
	uint64_t total = 0;

	for (size_t i = 0; i < busy->count; i++)
		total += busy->stretches[i].busy_ns;
	return total;
}
