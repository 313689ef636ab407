/* SPDX-License-Identifier: GPL-2.0 */
/* Arm NN's numbers and strings as bytes: little-endian, and never aligned. */
#ifndef CLI_ARMNN_PROTOCOL_WIRE_H
#define CLI_ARMNN_PROTOCOL_WIRE_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/buffer.h"

/* Reading past the end gives zeros and empty strings, and sets @overrun for good. */
struct cursor {
	const uint8_t *data;
	size_t left;
	bool overrun;
};

/* Returns @size bytes, or NULL. */
static inline const void *take_bytes(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor->data;

	if (size > cursor->left) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	cursor->data += size;
	cursor->left -= size;
	return bytes;
}

static inline uint64_t take_number(struct cursor *cursor, size_t size)
{
	const void *bytes = take_bytes(cursor, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return le64toh(number);
}

/* A string with its length before it and padding after. One with no NUL is an overrun. */
const char *take_string(struct cursor *cursor);

/* What lies @offset bytes further on. */
struct cursor cursor_at(struct cursor cursor, size_t offset);

void put_number(struct buffer *buffer, uint64_t number, size_t size);
void put_string(struct buffer *buffer, const char *text);

/* Leaves room for @count 32-bit offsets, and returns where they start. */
size_t put_offsets(struct buffer *buffer, size_t count);

/* Makes the offset at @field lead from @base to what is put next. */
void point_here(struct buffer *buffer, size_t field, size_t base);

#endif /* CLI_ARMNN_PROTOCOL_WIRE_H */
