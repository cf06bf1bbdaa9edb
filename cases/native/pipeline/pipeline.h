/*
 * Reads a selection of any chunked array. A format says where each chunk is; the pipeline fetches
 * several at once, decodes them on threads while more arrive, and puts their items in place.
 */
#pragma once

#include "base/buffer.h"
#include "cases/native/array/selection.h"
#include "cases/native/codecs/codec.h"
#include "cases/native/pipeline/shard.h"
#include "cases/native/stores/store.h"

#define MAX_CONCURRENCY 4096
#define MAX_THREADS 1024

/* A format gets this empty, as CHUNK_MISSING with length STORE_TO_END, and fills it in. */
struct chunk_place {
	enum { CHUNK_MISSING, CHUNK_STORED, CHUNK_INLINE } kind;
	struct buffer location; /* A path or URL. For an inline chunk, a name for messages. */
	int64_t offset, length; /* Of a stored chunk in its object. */
	struct buffer bytes;	/* An inline chunk, still encoded. */
	uint32_t skipped_mask;	/* HDF5's filter mask: bit i skips step i of the chain. */
	bool may_be_missing;	/* No such object means the fill value, and is no error. */
	bool may_be_short;	/* It may decode to less than a chunk; zeros follow. */
};

static inline void chunk_place_free(struct chunk_place *place) /* Leaves it empty. */
{
	buffer_free(&place->location);
	buffer_free(&place->bytes);
	*place = (struct chunk_place){ 0 };
}

struct chunked_array {
	struct array array;
	struct codec_chain codecs;
	const struct shard_layout
		*shards; /* If each chunk is a shard; `codecs` are the inner ones. */
	/*
	 * `index` is in the grid of chunks. It is called once for each chunk needed, in C order,
	 * and only on the thread that called pipeline_read. It may use store_read. Returns 0 or -1.
	 */
	int (*locate)(void *user, const int64_t *index, struct chunk_place *place,
		      struct error *err);
	void *user;
	_Atomic int64_t *filled_bytes; /* If not NULL, gains what missing chunks gave. */
};

struct pipeline_limits {     /* 0 picks a default. */
	int64_t concurrency; /* Chunks in flight, from their request until they are decoded. */
	int64_t threads;
};

int64_t pipeline_default_threads(void); /* The cores that this process may use. */

/*
 * Writes the selection to `result`, in C order and little-endian; or, with `result` NULL, keeps
 * nothing and adds its items_sum to `*sum`. The array must have passed array_check. Returns 0, or
 * -1 with an error that names the object.
 */
int pipeline_read(const struct chunked_array *source, const struct selection *selection,
		  struct store *store, struct pipeline_limits limits, uint8_t *result,
		  uint64_t *sum, struct error *err);
