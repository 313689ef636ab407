/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when memory runs out. */
#ifndef CLI_UTIL_ALLOCATE_H
#define CLI_UTIL_ALLOCATE_H

#include <stdarg.h>

#include <analysis/base/array.h>
#include <analysis/base/map.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Takes what an allocating call returned. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* For tdestroy(), when a tree does not own its elements. */
static inline void free_nothing(__attribute__((unused)) void *element)
{
}

/* Makes room for one more element in an array that has only ever grown this way. */
static inline void *grow_array(void *array, size_t count, size_t element_size)
{
	return allocated(ktally_array_grow(array, count, element_size));
}

/* What @map holds under the key. If it holds nothing, @size bytes of zeros are added first. */
static inline void *map_entry(struct ktally_map *map, uint64_t scope, uint64_t key, size_t size)
{
	return ktally_map_get(map, scope, key) ?:
	       allocated(ktally_map_put(map, scope, key, allocated(calloc(1, size))));
}

__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *vformat_text(const char *format, va_list arguments);

#endif /* CLI_UTIL_ALLOCATE_H */
