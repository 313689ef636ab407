/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_ANALYSIS_BASE_ARRAY_H
#define KTALLY_ANALYSIS_BASE_ARRAY_H

#include <stdlib.h>

/*
 * Makes room for one more element in an array that has only ever grown this way, or returns NULL.
 * The room is a power of two, so it need not be stored.
 */
static inline void *ktally_array_grow(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, 2 * count ?: 1, size);
}

#endif
