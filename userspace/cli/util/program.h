/* SPDX-License-Identifier: GPL-2.0 */
/* The program that record, armnn or board runs, under a small process that roots its tree. */
#ifndef CLI_UTIL_PROGRAM_H
#define CLI_UTIL_PROGRAM_H

#include <sys/types.h>

/* The recorder's handle on the program. */
struct program {
	char **argv;	/* the command, which must be the end of this process's own arguments */
	pid_t root;	/* the root of the tree */
	/* A socket to the root; once started, readable when the program has ended. */
	int link;
};

/*
 * Creates the root. The program inherits this process's state as it is now, so
 * call this before opening files or touching signals.
 */
void program_prepare(struct program *program, char **argv);

/* Returns 0, or says why the program cannot run and returns 126 or 127. */
int program_start(struct program *program);

/*
 * Passes on a signal that asks the recorder to end, unless the program got it too.
 * Any other signal was not meant for the program, and would probably kill it.
 */
void program_signal(struct program *program, int number);

/* The user that the program had when it ended, or else the one that it started as. */
uid_t program_last_user(const struct program *program);

/* Returns the program's status as a shell would. */
int program_wait(struct program *program);

/* As fork(), and gives each of the two processes its end of a socket that keeps messages whole. */
pid_t fork_with_link(int *link);

#endif /* CLI_UTIL_PROGRAM_H */
