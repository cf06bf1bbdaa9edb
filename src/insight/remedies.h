/*
 * What to change, in the terms of the library that the program uses.
 *
 * A rule decides what the access pattern needs. One table then gives the advice for that need, by
 * the data's format and the libraries that the run had loaded. bench/advice tries its settings.
 */
#pragma once

#include "base/buffer.h"
#include "insight/evidence.h"
#include "insight/file_format.h"

enum need {
	NEED_CONCURRENCY, /* More requests in flight than the several there are. */
	NEED_WORKERS,	  /* The same, where each of a pool's threads makes one at a time. */
	NEED_OVERLAP,	  /* Requests that now go one at a time, to go together. */
	NEED_BLOCK_CACHE, /* Blocks of `bytes`, of which `count` are kept. */
	NEED_LESS_READ_AHEAD,
	NEED_CHUNK_CACHE,    /* Of `bytes`. */
	NEED_NO_CHUNK_CACHE, /* Since it makes HDF5 read uncompressed chunks whole. */
	NEED_SHARD_INDEX_CACHE,
	NEED_RANGES,	 /* In place of whole files. */
	NEED_LOCAL_COPY, /* Since the server has no ranges. */
	NEED_CONSOLIDATED_METADATA,
	NEED_NO_SIDECARS,
	NEED_NO_LISTING,
	NEED_WHOLE_WRITES,
	NEED_WRITE_CACHE, /* Of `bytes`, for a local file. */
	NEED_NO_EXPECT,
	NEED_ONE_SESSION,
	NEED_NO_CREDENTIAL_SEARCH,
	NEED_COUNT,
};

/* How to make fsspec read little ahead. `netbench map` gives the same advice as the findings. */
#define FSSPEC_SMALL_BLOCKS "fs.open(url, block_size=65536)"

struct remedy_values {
	int64_t bytes, count;
};

/* Appends whole sentences. `name` is the URL or path of an object that has the need, or NULL. */
void remedy_add(struct buffer *message, const struct evidence *evidence, enum need need,
		const char *name, struct remedy_values values);
#define NO_VALUES ((struct remedy_values){ 0 })
/* Whether that advice is for one of the run's libraries, rather than for any program. */
bool remedy_knows_library(const struct evidence *evidence, enum need need, const char *name);

/* Whether the case loaded any of these modules, which are separated by spaces. */
bool has_library(const struct result *result, const char *libraries);
