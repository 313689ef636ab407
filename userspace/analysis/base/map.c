// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <analysis/base/map.h>

/* Most limits here are powers of two. Each fills two thirds of a map of this size, doubled. */
#define FIRST_SIZE 12

static int grow(struct ktally_map *map)
{
	struct ktally_map grown = { .size = 2 * map->size ?: FIRST_SIZE, .used = map->used };

	grown.slots = calloc(grown.size, sizeof(*grown.slots));
	if (!grown.slots)
		return -1;
	for (size_t i = 0; i < map->size; i++) {
		const struct ktally_map_slot *slot = &map->slots[i];

		if (slot->value)
			*ktally_map_probe(&grown, slot->scope, slot->key) = *slot;
	}
	free(map->slots);
	*map = grown;
	return 0;
}

void *ktally_map_put(struct ktally_map *map, uint64_t scope, uint64_t key, void *value)
{
	struct ktally_map_slot *slot;

	if (map->used >= map->size / 4 * 3 && grow(map))
		return NULL;
	slot = ktally_map_probe(map, scope, key);
	map->used += !slot->value;
	*slot = (struct ktally_map_slot){ scope, key, value };
	return value;
}

void ktally_map_remove(struct ktally_map *map, uint64_t scope, uint64_t key)
{
	size_t hole = ktally_map_probe(map, scope, key) - map->slots;

	/* A hole would hide the keys that were pushed past it, so they move back. */
	for (size_t i = ktally_map_next(map, hole); map->slots[i].value;
	     i = ktally_map_next(map, i)) {
		size_t home = ktally_map_home(map, map->slots[i].scope, map->slots[i].key);

		/* A difference that wraps around keeps its order among the others. */
		if (i - home >= i - hole) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->used--;
}

void ktally_map_free_all(struct ktally_map *map)
{
	for (size_t i = 0; i < map->size; i++)
		free(map->slots[i].value);
	free(map->slots);
	*map = (struct ktally_map){};
}
