/* Writes one Zarr array, on all cores. */
#pragma once

#include "cases/native/generate/generator.h"

struct zarr_plan {
	int version;
	char separator;
	struct dtype dtype;
	struct shape shape, chunks, shards; /* `shards` has rank 0 if there are none. */
	const char *fill_json;
	const char *axes_json; /* A list of names, or NULL. */
	const char *codec;     /* One of the names in netbench-generate(1). */
	int64_t level;	       /* Or SPEC_UNSET. */
	double tolerance;
	/* Writes a box of items in C order, little-endian; from any thread. */
	void (*fill)(const void *user, const int64_t *origin, const struct shape *box,
		     uint8_t *out);
	const void *user;
};

/* Refuses what cannot be written, naming the spec's key. */
int zarr_plan_check(const struct zarr_plan *plan, struct error *err);
int64_t zarr_plan_disk_bytes(const struct zarr_plan *plan);

/* Its .zarray or zarr.json. The caller frees it. */
char *zarr_plan_metadata(const struct zarr_plan *plan) NEVER_NULL;

/* Makes the folder, the chunks and the metadata. */
int zarr_plan_write(const struct zarr_plan *plan, const char *folder, const char *label,
		    struct error *err);

int zarr_write_text(const char *folder, const char *name, const char *text, struct error *err);

/* describe.c: the codecs of a plan that passed its check, or else why not. */
int zarr_plan_codecs(const struct zarr_plan *plan, struct codec_chain *chain, struct error *err);
