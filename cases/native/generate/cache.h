/*
 * Generated data under XDG_CACHE_HOME/netbench. Each entry is made once, under a name that comes
 * from its spec; a set is a folder of hard links to entries. Both appear whole or not at all.
 */
#pragma once

#include "cases/native/generate/spec.h"

struct data_entry {
	const char *name;
	struct spec spec;
};

/* Makes what is not cached yet. Returns the set's absolute path to free, or NULL with err set. */
char *cache_provide(const struct data_entry *entries, size_t count, struct error *err);

/* Makes one entry outside the cache, at a path that must not exist yet. */
int generate_at(const struct data_entry *entry, const char *path, struct error *err);
