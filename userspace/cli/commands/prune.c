// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "message.h"
#include "patterns.h"

static int run_prune(struct arguments *arguments)
{
	struct patterns patterns = {};
	uint32_t pruned, in_use;
	int device;

	for (int i = 0; i < arguments->nr_operands; i++)
		patterns_add(&patterns, arguments->operands[i]);
	if (!patterns.count)
		patterns_add(&patterns, "*");

	device = must(ktally_open());
	patterns_require_keys(&patterns, device);
	must(ktally_prune(device, patterns.texts, patterns.count, &pruned, &in_use));
	printf("Pruned %u counter%s", pruned, plural(pruned));
	if (in_use)
		printf("; kept %u in use", in_use);
	puts(".");
	return EXIT_SUCCESS;
}

const struct command prune_command = {
	.name = "prune",
	.usage = "[KEY|'PREFIX*']...",
	.summary = "Remove the counters that nothing provides any more",
	.help = "With no pattern, it looks at every counter. The built-in ones stay, and so do\n"
		"those that a running program or a driver holds. Needs root.\n",
	.max_operands = INT_MAX,
	.run = run_prune,
};
