/* A hash table from byte strings to pointers, which also serves as a pool of unique strings. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct map_entry { /* Stays at its address until it is removed. */
	void *value;
	size_t key_bytes;
	char key[]; /* Followed by a NUL. */
};

struct map { /* All zeros is empty. It copies keys, and leaves values to their owner. */
	struct map_slot *slots;
	size_t slot_count, used_slots, count;
};

/* The same on every run, so fit for signatures and cache names; not against an adversary. */
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

void *map_get(const struct map *map, const void *key, size_t key_bytes); /* NULL if absent. */
/* Finds the key's entry, or adds one with a NULL value. */
struct map_entry *map_put(struct map *map, const void *key, size_t key_bytes) NEVER_NULL;
void map_remove(struct map *map, const void *key, size_t key_bytes);
/*
 * The entry after `entry`, or the first after NULL, in no useful order; NULL at the end. Removing
 * other entries does not disturb the order.
 */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);
/* A copy that lives as long as the map; equal texts share one address. NULL gives NULL. */
const char *map_intern(struct map *map, const char *text);
void map_free(struct map *map);
#define scoped_map __attribute__((cleanup(map_free)))
