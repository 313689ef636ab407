// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "clock.h"
#include "definition.h"
#include "top/board.h"

static int take_entry(const struct ktally_entry *entry, void *context)
{
	struct meter_id id = { ALL_PROVIDERS, entry->id };
	struct board *board = context;
	struct meters *totals = &board->meters[BY_DEVICE];
	struct meter *meter = meters_find(totals, id);

	if (!meter) {
		if (board->patterns.count && !patterns_match(&board->patterns, entry))
			return 0;
		meter = meters_add(totals, id);
		meter->entry = allocated(calloc(1, sizeof(*meter->entry)));
		meter->entry->info.key = allocated(strdup(entry->info.key));
		meter->entry->info.kind = entry->info.kind;
		meter->entry->info.multiplier = entry->info.multiplier;
		meter->latest.value = entry->value;
		meter->stale = entry->flags & KTALLY_COUNTER_REPORTED;
	}
	definition_copy_text(&meter->entry->info, &entry->info);
	meter->entry->flags = entry->flags;
	meter->present = true;
	return 0;
}

static int read_directory(struct board *board)
{
	struct ktally_info info;

	if (ktally_get_info(board->device, &info))
		return -1;
	if (board->refreshes && info.generation == board->listed.generation &&
	    info.nr_counters == board->listed.nr_counters)
		return 0;
	if (patterns_list(&board->patterns, board->device, take_entry, board))
		return -1;
	meters_sweep(&board->meters[BY_DEVICE]);
	board->listed = info;
	return 0;
}

/* A reported counter is read so only at first, to have something to show at once. */
static bool is_read_directly(const struct board *board, const struct meter *meter)
{
	return !is_reported(meter) || !board->refreshes;
}

/* Returns how many counters are reported, or -1. */
static int read_totals(struct board *board)
{
	const struct meters *totals = &board->meters[BY_DEVICE];
	struct ktally_value *values = allocated(calloc(totals->count + 1, sizeof(*values)));
	int result, nr_reported = 0;
	uint32_t count = 0;
	uint64_t time;

	for (size_t i = 0; i < totals->count; i++)
		if (is_read_directly(board, totals->all[i]))
			values[count++].id = totals->all[i]->id.counter;
	result = ktally_read_totals(board->device, values, count);
	time = now_ns();

	for (size_t i = 0, next = 0; !result && i < totals->count; i++) {
		struct meter *meter = totals->all[i];

		nr_reported += is_reported(meter);
		if (!is_read_directly(board, meter))
			continue;
		meter->stale = values[next].flags & KTALLY_VALUE_STALE;
		meter->latest.value = values[next++].value;
		meter->latest.time = is_reported(meter) ? 0 : time;
	}
	free(values);
	return result ?: nr_reported;
}

static void take_share(struct board *board, const struct ktally_record_provider *provider,
		       const struct ktally_value *value)
{
	struct meter_id id = { ALL_PROVIDERS, value->id };
	const struct meter *total = meters_find(&board->meters[BY_DEVICE], id);
	struct meters *shares = &board->meters[BY_PROCESS];
	struct meter *share;

	if (!total)
		return;
	id.provider = provider->id;
	share = meters_find(shares, id) ?: meters_add(shares, id);
	if (!share->present) {
		share->present = true;
		share->entry = total->entry;
		share->pid = provider->pid;
		memcpy(share->owner, provider->name, sizeof(share->owner) - 1);
		share->latest = (struct reading){ 0, provider->head.time };
	}
	/* Such a counter has one provider, and its total knows when it was read. */
	if (is_reported(total)) {
		share->latest = total->latest;
		share->base = total->base;
		share->stale = total->stale;
	} else {
		share->latest.value += (uint64_t)value->value;
	}
}

static int take_provider(const struct ktally_record_provider *provider, void *board)
{
	size_t count = (provider->head.size - sizeof(*provider)) / sizeof(*provider->values);

	for (size_t i = 0; i < count; i++)
		take_share(board, provider, &provider->values[i]);
	return 0;
}

static void advance(struct board *board)
{
	uint64_t now = now_ns();

	for (struct meters *meters = board->meters; meters < board->meters + NR_GROUPINGS; meters++)
		for (size_t i = 0; i < meters->count; i++)
			meter_advance(meters->all[i], now);
	if (!board->refreshes++)
		board->started = now;
	board->refreshed = now;
	/* After a stall, the next interval is a whole one and none is made up for. */
	board->due += board->interval_ns;
	if (board->due < now + board->interval_ns / 2)
		board->due = now + board->interval_ns;
}

int board_refresh(struct board *board)
{
	int nr_reported;

	/* A counter can be pruned between the two. */
	do {
		if (read_directory(board))
			return -1;
		nr_reported = read_totals(board);
	} while (nr_reported < 0 && errno == ENOENT);
	if (nr_reported < 0)
		return -1;

	reports_collect(&board->reports, &board->meters[BY_DEVICE]);
	if (nr_reported)
		reports_start(&board->reports, board->device, &board->patterns, board->interval_ns);
	else
		reports_stop(&board->reports);

	if (board->with_shares && ktally_list_providers(board->device, take_provider, board))
		return -1;
	meters_sweep(&board->meters[BY_PROCESS]);
	advance(board);
	return 0;
}
