/* SPDX-License-Identifier: GPL-2.0 */
/* A buffered output file whose old contents stay until there is something to replace them. */
#ifndef CLI_UTIL_OUTPUT_H
#define CLI_UTIL_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The most that one call may reserve or put. output_write() takes any size. */
#define OUTPUT_BUFFER_SIZE (128 << 10)

/**
 * struct output - where a capture or an export goes
 * @name: for messages
 * @fd: the file
 * @created: it did not exist before
 * @escape_markup: see output_escape_markup()
 * @error: the first errno. Nothing is written after it, so the file has no holes
 * @written: bytes that reached the file
 * @await_room: if set, waits until @fd polls writable, and returns false to give up
 * @context: for @await_room
 * @end: of the data in @buffer
 * @buffer: what is yet to be written
 */
struct output {
	const char *name;
	int fd;
	bool created;
	bool escape_markup;
	int error;
	uint64_t written;
	bool (*await_room)(void *context);
	void *context;
	char *end;
	char buffer[OUTPUT_BUFFER_SIZE];
};

/* A @path of "-" is standard output. Failure ends the program. */
struct output *output_open(const char *path);

/* Whether writing would destroy what @fd reads. */
bool output_is_file(const struct output *output, int fd);

/* For a capture: if @output is a terminal, says so and returns true. */
bool output_refuse_terminal(const struct output *output);

/* Either give up the old contents, or leave everything as it was and free @output. */
void output_begin(struct output *output);
void output_abandon(struct output *output);

void output_write(struct output *output, const void *data, size_t size);
void output_flush(struct output *output);

/* While it is on, '<' is written as a JSON escape, so that no text can end an HTML script. */
void output_escape_markup(struct output *output, bool on);

/* Frees a report's output but leaves the file open. Failure ends the program. */
void output_end_report(struct output *output);

/* Frees @output. If anything failed to reach the file, says so and returns false. */
bool output_close(struct output *output);

/* Returns room for @size bytes. Move @output->end past those that are used. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (size > (size_t)(output->buffer + sizeof(output->buffer) - output->end))
		output_flush(output);
	return output->end;
}

static inline void output_put(struct output *output, const void *data, size_t size)
{
	output->end = mempcpy(output_reserve(output, size), data, size);
}

static inline void output_puts(struct output *output, const char *text)
{
	output_put(output, text, strlen(text));
}

#endif /* CLI_UTIL_OUTPUT_H */
