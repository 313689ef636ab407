// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "allocate.h"
#include "command.h"
#include "formats/formats.h"

enum {
	OPTION_JSON = LONG_ONLY,
};

/* Notes are part of the table's page, so that they stay with it in a file. */
static PRINTF_LIKE void print_note(const char *format, ...)
{
	static bool apart;
	va_list arguments;
	char *note;

	va_start(arguments, format);
	note = vformat_text(format, arguments);
	va_end(arguments);
	if (!apart)
		putchar('\n');
	apart = true;
	print_line("Note: %s.", note);
	free(note);
}

static int run_report(struct arguments *arguments)
{
	struct summary summary;
	bool json = false;

	while (next_option(arguments) == OPTION_JSON)
		json = true;

	summary_open(&summary, arguments->operands[0]);
	summary_run(&summary);
	if (json)
		print_report_json(&summary);
	else
		print_report_table(&summary);
	fflush(stdout);
	return replay_conclude(&summary.replay, json ? complain : print_note);
}

const struct command report_command = {
	.name = "report",
	.usage = "[--json] FILE",
	.summary = "Sum up a capture",
	.help = "Counters show their total and their rate: overall, least and greatest. Gauges\n"
		"show their last, mean, least and greatest level. Multipliers are applied.\n"
		"A FILE of - is standard input. This needs no module.\n\n"
		"  --json  print one object, in which counters[KEY].delta is the raw total\n",
	.options = (const struct option[]){
		{ "json", no_argument, NULL, OPTION_JSON },
		{}
	},
	.min_operands = 1,
	.max_operands = 1,
	.run = run_report,
};
