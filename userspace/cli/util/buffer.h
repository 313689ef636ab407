/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes in memory that grows as they are added. */
#ifndef CLI_UTIL_BUFFER_H
#define CLI_UTIL_BUFFER_H

#include <stddef.h>
#include <stdint.h>

/* It starts as zeros, and ends with free(@data). */
struct buffer {
	uint8_t *data;
	size_t size;
	size_t room;
};

/* Returns room for @size more bytes. Add those that are used to @buffer->size. */
void *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);

void put_bytes(struct buffer *buffer, const void *bytes, size_t size);

#endif /* CLI_UTIL_BUFFER_H */
