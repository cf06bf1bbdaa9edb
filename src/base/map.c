/*
 * Open addressing. A slot holds its entry's hash, so neither a search for an absent key nor growing
 * the table touches an entry; with a million keys, each touch would be a cache miss.
 */
#include "base/map.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/random.h"

#define FEWEST_SLOTS 16

struct map_slot {
	uint64_t hash;		 /* Never 0 once the slot has been used. */
	struct map_entry *entry; /* NULL again when it is removed. */
};

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
	const char *in = bytes;
	uint64_t hash = random_mix(seed + length), word;
	for (; length >= sizeof word; in += sizeof word, length -= sizeof word) {
		memcpy(&word, in, sizeof word);
		hash = random_mix(hash ^ word);
	}
	for (word = 0; length; length--)
		word = word << 8 | (uint8_t)in[length - 1];
	return random_mix(hash ^ word);
}

/* Keys may come off the wire, so the kernel's random bytes for this process pick the slots. */
static uint64_t hash_key(const void *key, size_t key_bytes)
{
	static _Thread_local uint64_t seed;
	if (!seed)
		memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
	return hash_bytes(key, key_bytes, seed) | UINT64_C(1) << 63;
}

/* The key's slot, or the unused one that ends the search. */
static struct map_slot *find_slot(const struct map *map, const void *key, size_t key_bytes,
				  uint64_t hash)
{
	for (size_t i = hash;; i++) {
		struct map_slot *slot = &map->slots[i & (map->slot_count - 1)];
		if (!slot->hash ||
		    (slot->hash == hash && slot->entry && slot->entry->key_bytes == key_bytes &&
		     memcmp(slot->entry->key, key, key_bytes) == 0))
			return slot;
	}
}

/* Also frees the slots of removed entries. */
static void make_room(struct map *map)
{
	size_t count = FEWEST_SLOTS;
	while (count <= 2 * map->count)
		count *= 2;
	struct map_slot *slots = xcalloc(count, sizeof *slots);
	for (size_t i = 0; i < map->slot_count; i++) {
		if (!map->slots[i].entry)
			continue;
		size_t place = map->slots[i].hash & (count - 1);
		while (slots[place].hash)
			place = (place + 1) & (count - 1);
		slots[place] = map->slots[i];
	}
	free(map->slots);
	*map = (struct map){ slots, count, map->count, map->count };
}

void *map_get(const struct map *map, const void *key, size_t key_bytes)
{
	if (!map->count)
		return NULL;
	struct map_entry *entry = find_slot(map, key, key_bytes, hash_key(key, key_bytes))->entry;
	return entry ? entry->value : NULL;
}

struct map_entry *map_put(struct map *map, const void *key, size_t key_bytes)
{
	if (map->used_slots >= map->slot_count / 4 * 3)
		make_room(map);
	uint64_t hash = hash_key(key, key_bytes);
	struct map_slot *slot = find_slot(map, key, key_bytes, hash);
	if (!slot->entry) {
		struct map_entry *entry = xmalloc(sizeof *entry + key_bytes + 1);
		*entry = (struct map_entry){ .key_bytes = key_bytes };
		memcpy(entry->key, key, key_bytes);
		entry->key[key_bytes] = '\0';
		*slot = (struct map_slot){ hash, entry };
		map->used_slots++;
		map->count++;
	}
	return slot->entry;
}

void map_remove(struct map *map, const void *key, size_t key_bytes)
{
	if (!map->count)
		return;
	struct map_slot *slot = find_slot(map, key, key_bytes, hash_key(key, key_bytes));
	map->count -= slot->entry != NULL;
	free(take(slot->entry));
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	size_t next = 0;
	if (entry) {
		uint64_t hash = hash_key(entry->key, entry->key_bytes);
		next = (size_t)(find_slot(map, entry->key, entry->key_bytes, hash) - map->slots) +
		       1;
	}
	for (; next < map->slot_count; next++)
		if (map->slots[next].entry)
			return map->slots[next].entry;
	return NULL;
}

const char *map_intern(struct map *map, const char *text)
{
	return text ? map_put(map, text, strlen(text))->key : NULL;
}

void map_free(struct map *map)
{
	for (size_t i = 0; i < map->slot_count; i++)
		free(map->slots[i].entry);
	free(map->slots);
	*map = (struct map){ 0 };
}
