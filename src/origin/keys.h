/* A tree of files as S3's flat, sorted keys, one page at a time. */
#pragma once

#include "origin/folder.h"

struct key_query {
	const char *bucket;			/* Its path in the folder, ending in a slash. */
	const char *prefix, *delimiter, *after; /* "" for none. */
	size_t most_keys;
};

struct key {
	char *name;
	bool is_prefix; /* It stands for every key that shares it, and has no status. */
	struct stat status;
};

struct key_page {
	ARRAY(struct key) keys;
	bool truncated; /* More follow the last. */
};

/* Reads only the folders that the page needs; one that cannot be read holds no keys. */
void keys_list(struct folder *folder, const struct key_query *query, struct key_page *page);
void key_page_free(struct key_page *page);
#define scoped_key_page __attribute__((cleanup(key_page_free)))
