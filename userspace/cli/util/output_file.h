/* SPDX-License-Identifier: GPL-2.0 */
/* A buffered output file whose old contents stay until there is something to replace them. */
#ifndef CLI_UTIL_OUTPUT_FILE_H
#define CLI_UTIL_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include <analysis/print/output.h>

/* Where a capture or an export goes. */
struct output_file {
	/* Its buffer. Nothing is written after an error, so the file has no holes. */
	struct output out;
	const char *name;		/* for messages */
	int fd;
	bool created;			/* it did not exist before */
	uint64_t written;		/* bytes that reached the file */
	/* If set, waits until @fd polls writable, and returns false to give up. */
	bool (*await_room)(void *context);
	void *context;			/* for @await_room */
};

/* A @path of "-" is standard output. Failure ends the program. */
struct output_file *output_open(const char *path);

/* Whether writing would destroy what @fd reads. */
bool output_is_file(const struct output_file *output, int fd);

/* For a capture: if @output is a terminal, says so and returns true. */
bool output_refuse_terminal(const struct output_file *output);

/* Either give up the old contents, or leave everything as it was and free @output. */
void output_begin(struct output_file *output);
void output_abandon(struct output_file *output);

/* Frees a report's output but leaves the file open. Failure ends the program. */
void output_end_report(struct output_file *output);

/* Frees @output. If anything failed to reach the file, says so and returns false. */
bool output_close(struct output_file *output);

#endif /* CLI_UTIL_OUTPUT_FILE_H */
