// SPDX-License-Identifier: GPL-2.0
/* The live view for pipes and files: a table for each interval. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "figure.h"
#include "message.h"
#include "table.h"
#include "top/board.h"

/* Free text comes last, so that a script can split the rest at blanks. */
static void print_interval(const struct board *board)
{
	const struct meters *meters = &board->meters[board->grouping];
	bool by_process = board->grouping == BY_PROCESS;
	struct table table = { .columns = {
		{ "SECONDS", true }, { "PID", true }, { "KEY", false }, { "RATE/s", true },
		{ "VALUE", true }, { "STATE", false }, { "UNITS", false },
		{ by_process ? "PROCESS" : "DEVICE", false },
	} };
	struct figure seconds;

	snprintf(seconds.text, sizeof(seconds.text), "%.3f",
		 (double)(board->refreshed - board->started) / NS_PER_SECOND);
	for (size_t i = 0; i < meters->count; i++) {
		const struct meter *meter = meters->all[i];
		const struct ktally_counter_info *info = &meter->entry->info;

		if (!board_shows(board, meter))
			continue;
		table_add(&table, seconds.text);
		table_add(&table, meter->pid ? figure_rounded(meter->pid).text : "-");
		table_add(&table, info->key);
		table_add(&table, meter_rate(meter).text);
		table_add(&table, meter_value(meter).text);
		table_add(&table, meter->stale ? "stale" : "live");
		table_add(&table, *info->units ? info->units : "-");
		table_add(&table, by_process ? meter->owner : *info->device ? info->device : "-");
	}
	table_print(&table);
}

int show_as_lines(struct board *board)
{
	bool troubled = false;

	must(board_refresh(board));
	while (!board_is_finished(board)) {
		struct timespec due = to_timespec(board->due);

		if (board->reports.trouble && !troubled)
			complain("%s", board->reports.trouble);
		troubled = board->reports.trouble;
		if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
			continue;
		must(board_refresh(board));
		if (board->refreshes > 2)
			putchar('\n');
		print_interval(board);
		if (fflush(stdout))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
