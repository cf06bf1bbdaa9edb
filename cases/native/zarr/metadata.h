/* A Zarr array's metadata, version 2 or 3, as the pipeline wants it. No I/O. */
#pragma once

#include "cases/native/pipeline/pipeline.h"

#define ZARR_MOST_METADATA_BYTES (64 << 20)

struct zarr_keys {
	bool has_prefix; /* "c", as is version 3's default. */
	char separator;
};

struct zarr_array { /* It points into itself, so it must not move. Start from all zeros. */
	struct chunked_array source; /* All but `locate` and `user`. */
	struct zarr_keys keys;
	struct shard_layout shards;
	uint8_t *fill;
	/* Set it before parsing to take any codec, and any type as kind O. Nothing can be read. */
	bool only_layout;
};
void zarr_array_free(struct zarr_array *zarr);
#define scoped_zarr_array __attribute__((cleanup(zarr_array_free)))

/* Like json_file_parse, but integers too long for a double become strings, and so stay exact. */
int zarr_json_parse(struct json_file *file, const char *name, struct bytes text, struct error *err);

/* Takes a .zarray or an array's zarr.json, which is not kept. Returns 0, or -1 with err set. */
int zarr_array_parse(struct zarr_array *zarr, const cJSON *metadata, struct error *err);

bool zarr_is_group(const cJSON *metadata); /* Of version 3. */
/* The consolidated metadata of either version, with keys such as "a/.zarray", or "a". */
const cJSON *zarr_group_members(const cJSON *group);
const cJSON *zarr_group_member(const cJSON *group, const char *path); /* Or NULL. */

/* Appends the key of a chunk, relative to its array: "0.1" or "c/0/1". */
void zarr_add_chunk_key(struct buffer *out, struct zarr_keys keys, int rank, const int64_t *index);
