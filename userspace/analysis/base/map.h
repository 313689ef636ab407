/* SPDX-License-Identifier: MIT */
/* A hash table from two numbers to a pointer. */
#ifndef KTALLY_ANALYSIS_BASE_MAP_H
#define KTALLY_ANALYSIS_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct ktally_map_slot {
	uint64_t scope;
	uint64_t key;
	void *value;	/* NULL in a free slot */
};

/* It starts as zeros, and ends with free(@slots). */
struct ktally_map {
	struct ktally_map_slot *slots;
	size_t size;
	size_t used;
};

/* With the address of @table mixed in, a process cannot choose keys that collide. */
static inline uint64_t ktally_map_mix(const void *table, uint64_t scope, uint64_t key)
{
	uint64_t hash = (scope * 0xff51afd7ed558ccd ^ key ^ (uintptr_t)table) * 0x9e3779b97f4a7c15;

	return (hash ^ hash >> 32) * 0xc4ceb9fe1a85ec53;
}

static inline size_t ktally_map_home(const struct ktally_map *map, uint64_t scope, uint64_t key)
{
	return (ktally_map_mix(map->slots, scope, key) >> 32) * map->size >> 32;
}

static inline size_t ktally_map_next(const struct ktally_map *map, size_t i)
{
	return i + 1 < map->size ? i + 1 : 0;
}

/* The slot that has the key, or the free one that would. */
static inline struct ktally_map_slot *ktally_map_probe(const struct ktally_map *map, uint64_t scope,
						       uint64_t key)
{
	size_t i = ktally_map_home(map, scope, key);

	while (map->slots[i].value && (map->slots[i].key != key || map->slots[i].scope != scope))
		i = ktally_map_next(map, i);
	return &map->slots[i];
}

static inline void *ktally_map_get(const struct ktally_map *map, uint64_t scope, uint64_t key)
{
	return map->size ? ktally_map_probe(map, scope, key)->value : NULL;
}

/* Returns @value, or NULL for lack of memory. */
void *ktally_map_put(struct ktally_map *map, uint64_t scope, uint64_t key, void *value);

/* The key must be there. */
void ktally_map_remove(struct ktally_map *map, uint64_t scope, uint64_t key);

/* Frees the values as well, and leaves it empty. */
void ktally_map_free_all(struct ktally_map *map);

#pragma GCC visibility pop

#endif
