/* Writes generated HDF5 datasets, encoding their chunks on all cores. */
#pragma once

#include "cases/native/generate/generator.h"
#include "cases/native/generate/values.h"
#include "cases/native/hdf5/library.h"

struct dataset_plan {
	struct values values; /* With the type and the shape. */
	struct shape chunks;  /* Rank 0 for a contiguous dataset. */
	const char *codec;    /* "none", or filters in order: "shuffle+gzip". */
	int64_t level;	      /* Or SPEC_UNSET. */
};

/* The `number`th dataset of a spec, whose values are its own. An error names the key. */
int dataset_plan_init(struct dataset_plan *plan, const struct spec *spec, int64_t number,
		      struct error *err);
int64_t hdf5_disk_bytes(const struct spec *spec, int64_t datasets); /* About the most. */

/* These return an id to release, or H5I_INVALID_HID with err set. */
hid_t hdf5_create_file(const char *path, struct error *err);
/* Makes any groups on the way. `label` is for the progress bar. */
hid_t hdf5_write_dataset(hid_t parent, const char *path, const struct dataset_plan *plan,
			 const char *label, struct error *err);

/* Creation properties that store no time of day, so that a spec always gives the same bytes. */
hid_t hdf5_timeless_properties(hid_t class);

/* Closes a file in which nothing else is open. Returns `result`, or -1 if closing fails. */
int hdf5_finish_file(hid_t file, int result, struct error *err);
