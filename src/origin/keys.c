/*
 * A folder's name sorts with its slash, exactly where its keys do, so a depth-first walk of sorted
 * listings meets the keys in S3's order.
 */
#include "origin/keys.h"

#include "base/text.h"

struct walk {
	struct folder *folder;
	const struct key_query *query;
	struct key_page *page;
	const char *after; /* The query's, and then the last name on the page. */
};

struct level {
	const struct level *parent;
	const char *key; /* "" or ending in a slash. */
	struct listing listing;
};

static void add_key(struct walk *walk, struct key key)
{
	if (walk->page->keys.count == walk->query->most_keys) {
		walk->page->truncated = true;
		free(key.name);
		return;
	}
	*array_push(&walk->page->keys) = key;
	walk->after = key.name;
}

static void add_file(struct walk *walk, const char *name)
{
	scoped_free char *path = xasprintf("%s%s", walk->query->bucket, name);
	struct stat status;
	if (strcmp(name, walk->after) > 0 && folder_stat(walk->folder, path, &status) == 0)
		add_key(walk, (struct key){ xstrdup(name), false, status });
}

/* Returns whether the name has a delimiter after the prefix, and so is dealt with. */
static bool add_common_prefix(struct walk *walk, const char *name)
{
	const struct key_query *query = walk->query;
	const char *found = strstr(name + strlen(query->prefix), query->delimiter);
	if (!*query->delimiter || !found)
		return false;
	scoped_free char *common =
		xstrndup(name, (size_t)(found - name) + strlen(query->delimiter));
	if (strcmp(common, walk->after) > 0)
		add_key(walk, (struct key){ take(common), true });
	return true;
}

/* The first name that is not wholly before both the prefix and `after`. */
static size_t find_start(const struct walk *walk, const struct level *level)
{
	const char *prefix = walk->query->prefix;
	const char *bound = strcmp(walk->after, prefix) > 0 ? walk->after : prefix;
	size_t low = 0, high = level->listing.names.count;
	if (!text_starts_with(bound, level->key))
		return strcmp(bound, level->key) < 0 ? low : high;
	bound += strlen(level->key);
	size_t first_part_bytes = strcspn(bound, "/") + 1;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (strncmp(level->listing.names.items[middle], bound, first_part_bytes) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_link_to_ancestor(const struct level *level)
{
	const struct stat *own = &level->listing.status;
	while ((level = level->parent))
		if (level->listing.status.st_ino == own->st_ino &&
		    level->listing.status.st_dev == own->st_dev)
			return true;
	return false;
}

/* PATH_MAX bounds the recursion: a longer path cannot be listed. */
static void walk_folder(struct walk *walk, const struct level *parent, const char *key)
{
	const char *prefix = walk->query->prefix;
	scoped_free char *path = xasprintf("%s%s", walk->query->bucket, key);
	struct level level = { parent, key };
	if (folder_list(walk->folder, path, &level.listing) < 0)
		return;
	size_t count = is_link_to_ancestor(&level) ? 0 : level.listing.names.count;
	for (size_t i = find_start(walk, &level); i < count && !walk->page->truncated; i++) {
		scoped_free char *name = xasprintf("%s%s", key, level.listing.names.items[i]);
		bool is_folder = text_ends_with(name, "/"), wanted = text_starts_with(name, prefix);
		if (!wanted && !(is_folder && text_starts_with(prefix, name)))
			break;
		if (wanted && add_common_prefix(walk, name))
			continue;
		if (is_folder)
			walk_folder(walk, &level, name);
		else
			add_file(walk, name);
	}
	folder_release(walk->folder, &level.listing);
}

void keys_list(struct folder *folder, const struct key_query *query, struct key_page *page)
{
	*page = (struct key_page){ 0 };
	if (query->most_keys)
		walk_folder(&(struct walk){ folder, query, page, query->after }, NULL, "");
}

void key_page_free(struct key_page *page)
{
	array_each(key, &page->keys)
		free(key->name);
	array_free(&page->keys);
}
