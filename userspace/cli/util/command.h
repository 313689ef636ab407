/* SPDX-License-Identifier: GPL-2.0 */
/* What a command is, and how it reads its arguments. */
#ifndef CLI_UTIL_COMMAND_H
#define CLI_UTIL_COMMAND_H

#include <getopt.h>
#include <stdbool.h>

/* Options with no letter take their codes from here up. */
#define LONG_ONLY 256

struct arguments;

/* One word after "ktally". */
struct command {
	const char *name;		/* that word */
	const char *usage;		/* what may follow it */
	const char *summary;		/* one line for the list of commands */
	const char *help;		/* the rest of --help */
	const struct option *options;	/* closed by an empty one, or NULL; --help is implied */
	int min_operands;		/* the fewest arguments that are not options */
	int max_operands;		/* the most */
	bool runs_program;		/* the first operand ends the options */
	int (*run)(struct arguments *arguments);	/* returns the exit status */
};

/* The operands, closed by NULL, are complete once next_option() has returned -1. */
struct arguments {
	const struct command *command;
	int argc;
	char **argv;
	char **operands;
	int nr_operands;
	char *letters;
	struct option *options;
};

/* As getopt_long(), but it deals with --help and with mistakes itself. */
int next_option(struct arguments *arguments);

/* @argv starts with the command's name. One with no options finds its operands ready. */
int run_command(const struct command *command, int argc, char **argv);

void print_command_help(const struct command *command);

extern const struct command add_command, armnn_command, board_command, define_command,
	disable_command, doctor_command, enable_command, export_command, get_command,
	import_command, list_command, metrics_command, prune_command, record_command,
	report_command, reset_command, set_command, streamline_command, top_command;

#endif /* CLI_UTIL_COMMAND_H */
