/* The formats that `netbench generate` writes, and what they share. */
#pragma once

#include "cases/native/codecs/codec.h"
#include "cases/native/generate/spec.h"

struct generator {
	const char *name;
	const char *keys;    /* Those that it takes, as "size seed". */
	const char *package; /* What to install, if it was not built and so has no `write`. */
	/* Fills in defaults and refuses what it cannot write, naming the key. Writes nothing. */
	int (*check)(struct spec *spec, struct error *err);
	int64_t (*disk_bytes)(const struct spec *spec); /* About the most that it will take. */
	/* Makes a file or a folder at `path`; `label` is for the progress bar. */
	int (*write)(const struct spec *spec, const char *path, const char *label,
		     struct error *err);
};

extern const struct generator *const generators[]; /* Ends in NULL. */

struct maker { /* A thread's own, kept from one item to the next. */
	struct pages plain;
	struct codec_workspace workspace;
};
typedef int make_item_fn(void *user, int64_t number, struct maker *maker, struct error *err);

/*
 * Calls `make` for each number from 0 to count - 1, on all cores and in no fixed order, and draws
 * the progress bar on the way to `total_bytes`. Stops at the first error.
 */
int make_in_parallel(const char *label, int64_t count, int64_t total_bytes, make_item_fn *make,
		     void *user, struct error *err);

/* Creates or extends a file. Returns 0, or -1 with err set. */
int write_file_at(const char *path, int64_t offset, struct bytes bytes, struct error *err);
