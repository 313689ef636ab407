// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "util/allocate.h"
#include "util/buffer.h"

void *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (size >= buffer->room - buffer->size) {
		buffer->room = 2 * (buffer->size + size) + 1;
		buffer->data = allocated(realloc(buffer->data, buffer->room));
	}
	return buffer->data + buffer->size;
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	if (size)
		memmove(buffer->data, buffer->data + size, buffer->size);
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	memcpy(buffer_reserve(buffer, size), bytes, size);
	buffer->size += size;
}
