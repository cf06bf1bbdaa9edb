/* What to generate: one entry of a suite's `data`, or the options of `netbench generate`. */
#pragma once

#include "base/json.h"
#include "cases/native/array/array.h"

struct spec { /* Text points into the JSON that it was read from. */
	const struct generator *generator;
	const char *dtype, *codec, *values, *dataset;
	struct shape shape, chunks, shards; /* Rank 0 if not given. */
	int64_t size_bytes, seed, level, zarr_format, datasets, files, groups;
	double tolerance;
};
#define SPEC_UNSET INT64_C(-1) /* A count or size that was not given. */

enum key_type {
	KEY_TEXT,   /* const char * */
	KEY_COUNT,  /* int64_t, 0 or more */
	KEY_SIZE,   /* int64_t: 4096 or "16MiB" */
	KEY_NUMBER, /* double, 0 or more */
	KEY_SHAPE,  /* struct shape: [64, 64], "64,64" or "64x64" */
};

struct spec_key {
	const char *name;  /* As an option, it has dashes for underscores. NULL ends the table. */
	const char *value; /* What the help calls its value. */
	enum key_type type;
	size_t offset; /* Of its field in the spec. */
	const char *help;
};

/* keys.c */
extern const struct spec_key spec_keys[];
extern const struct spec spec_defaults;

/* Reads and checks an entry. A key that is null or empty counts as not given. */
int spec_parse(struct spec *spec, const cJSON *entry, struct error *err);

/* Text that is equal for two specs just when they make the same data. The caller frees it. */
char *spec_identity(const struct spec *spec) NEVER_NULL;
