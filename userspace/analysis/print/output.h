/* SPDX-License-Identifier: MIT */
/* A buffer that text is written into in place, since stdio would take most of an export's time. */
#ifndef KTALLY_ANALYSIS_PRINT_OUTPUT_H
#define KTALLY_ANALYSIS_PRINT_OUTPUT_H

#include <stddef.h>
#include <string.h>

/* The most that one call may reserve or put. output_write() takes any size. */
#define OUTPUT_BUFFER_SIZE (128 << 10)

struct output {
	/* Passes on the first @size bytes of the buffer. It is not called after a failure. */
	void (*drain)(struct output *output, size_t size);
	int error;	/* the errno of that failure */
	char *end;	/* of the data in the buffer */
	char buffer[OUTPUT_BUFFER_SIZE];
};

__attribute__((cold)) static inline void output_flush(struct output *output)
{
	if (!output->error)
		output->drain(output, output->end - output->buffer);
	output->end = output->buffer;
}

/* Returns room for @size bytes. Move @output->end past those that are used. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (output->end > output->buffer + (OUTPUT_BUFFER_SIZE - size))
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

static inline void output_write(struct output *output, const void *data, size_t size)
{
	for (; size > OUTPUT_BUFFER_SIZE; size -= OUTPUT_BUFFER_SIZE) {
		output_put(output, data, OUTPUT_BUFFER_SIZE);
		data = (const char *)data + OUTPUT_BUFFER_SIZE;
	}
	output_put(output, data, size);
}

#endif
