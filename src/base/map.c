#include "base/map.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/random.h"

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

/* Keys may come off the wire, so the kernel's random bytes for this process pick the buckets. */
static uint64_t hash_key(const void *key, size_t key_bytes)
{
	static _Thread_local uint64_t seed;
	if (!seed)
		memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
	return hash_bytes(key, key_bytes, seed);
}

/* The link that points at the key's entry, or the NULL that ends its bucket. */
static struct map_entry **find_link(const struct map *map, const void *key, size_t key_bytes,
				    uint64_t hash)
{
	struct map_entry **link = &map->buckets[hash & (map->bucket_count - 1)];
	while (*link && ((*link)->hash != hash || (*link)->key_bytes != key_bytes ||
			 memcmp((*link)->key, key, key_bytes) != 0))
		link = &(*link)->next;
	return link;
}

static void grow(struct map *map)
{
	size_t count = map->bucket_count ? map->bucket_count * 2 : 16;
	struct map_entry **buckets = xcalloc(count, sizeof(struct map_entry *));
	for (size_t i = 0; i < map->bucket_count; i++)
		for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			entry->next = buckets[entry->hash & (count - 1)];
			buckets[entry->hash & (count - 1)] = entry;
		}
	free(map->buckets);
	map->buckets = buckets;
	map->bucket_count = count;
}

void *map_get(const struct map *map, const void *key, size_t key_bytes)
{
	if (!map->count)
		return NULL;
	struct map_entry *entry = *find_link(map, key, key_bytes, hash_key(key, key_bytes));
	return entry ? entry->value : NULL;
}

struct map_entry *map_put(struct map *map, const void *key, size_t key_bytes)
{
	if (map->count >= map->bucket_count)
		grow(map);
	uint64_t hash = hash_key(key, key_bytes);
	struct map_entry **link = find_link(map, key, key_bytes, hash);
	if (!*link) {
		struct map_entry *entry = xmalloc(sizeof *entry + key_bytes + 1);
		*entry = (struct map_entry){ .hash = hash, .key_bytes = key_bytes };
		memcpy(entry->key, key, key_bytes);
		entry->key[key_bytes] = '\0';
		*link = entry;
		map->count++;
	}
	return *link;
}

void map_remove(struct map *map, const void *key, size_t key_bytes)
{
	if (!map->count)
		return;
	struct map_entry **link = find_link(map, key, key_bytes, hash_key(key, key_bytes));
	struct map_entry *entry = *link;
	if (!entry)
		return;
	*link = entry->next;
	free(entry);
	map->count--;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	if (entry && entry->next)
		return entry->next;
	size_t bucket = entry ? (entry->hash & (map->bucket_count - 1)) + 1 : 0;
	for (; bucket < map->bucket_count; bucket++)
		if (map->buckets[bucket])
			return map->buckets[bucket];
	return NULL;
}

const char *map_intern(struct map *map, const char *text)
{
	return text ? map_put(map, text, strlen(text))->key : NULL;
}

void map_free(struct map *map)
{
	for (size_t i = 0; i < map->bucket_count; i++)
		for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			free(entry);
		}
	free(map->buckets);
	*map = (struct map){ 0 };
}
