/* A shard is one object that holds a grid of inner chunks, and an index of where they are. */
#pragma once

#include "cases/native/codecs/codec.h"

#define SHARD_ENTRY_BYTES 16 /* An offset and a length. */
#define MAX_INNER_CHUNKS (INT64_C(1) << 24)

struct shard_layout {
	struct shape inner;
	int index_order[MAX_RANK]; /* The array's axes as the index runs through them. */
	bool index_at_start, index_big_endian;
	struct codec_chain index_codecs; /* Checksums only, so that its size is fixed. */
};

/* Checks the layout against the shape of a shard. Returns 0, or -1 with err set. */
int shard_check(const struct shard_layout *layout, const struct shape *shard, struct error *err);

int64_t shard_index_bytes(const struct shard_layout *layout, const struct shape *shard);

struct shard_index {
	const struct shard_layout *layout;
	struct shape grid;
	const uint8_t *entries; /* In the bytes that it was parsed from. */
	int64_t shard_bytes, most_chunk_bytes;
};

/* `shard_bytes` is -1 if unknown. Returns 0, or -1 with err set. */
int shard_index_parse(struct shard_index *index, const struct shard_layout *layout,
		      const struct shape *shard, struct bytes stored, int64_t shard_bytes,
		      int64_t most_chunk_bytes, struct error *err);

/* Where an inner chunk lies; `*length` is -1 if it is missing. Returns 0, or -1 with err set. */
int shard_index_find(const struct shard_index *index, const int64_t *inner, int64_t *offset,
		     int64_t *length, struct error *err);
