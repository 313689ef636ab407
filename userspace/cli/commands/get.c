// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "allocate.h"
#include "command.h"
#include "keys.h"
#include "message.h"

static int64_t sum_of_cores(int device, const struct ktally_entry *first)
{
	struct ktally_value *values = allocated(calloc(first->info.cores, sizeof(*values)));
	uint64_t sum = 0;

	for (uint32_t core = 0; core < first->info.cores; core++)
		values[core].id = first->id + core;
	must(ktally_read_totals(device, values, first->info.cores));
	for (uint32_t core = 0; core < first->info.cores; core++)
		sum += values[core].value;
	free(values);
	return sum;
}

static int run_get(struct arguments *arguments)
{
	int device = must(ktally_open());
	bool all_cores;
	struct ktally_entry *entry = find_counter(device, arguments->operands[0], &all_cores);

	printf("%" PRId64 "\n", all_cores ? sum_of_cores(device, entry) : entry->value);
	free(entry);
	return EXIT_SUCCESS;
}

const struct command get_command = {
	.name = "get",
	.usage = "KEY",
	.summary = "Print a counter's total",
	.help = "The total is the raw whole number, with no multiplier applied. The key of a\n"
		"per-core counter without .coreN gives the sum of its cores.\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_get,
};
