/* The groups and arrays that an index describes, with LINDI's special attributes. */
#pragma once

#include "cases/native/hdf5/contents.h"
#include "cases/native/references/index.h"
#include "cases/native/zarr/metadata.h"

struct indexed_array { /* Set the first two, and leave the rest zeros. It must not move. */
	struct index *index;
	struct store *store; /* For metadata that is not inline; with NULL, that is an error. */

	struct buffer path; /* After soft links. */
	struct zarr_array zarr;
	/* If `link_path` is set, the array is that dataset of an HDF5 file and `zarr` is empty. */
	struct buffer link_location;
	char *link_path;
};
void indexed_array_free(struct indexed_array *array);
#define scoped_indexed_array __attribute__((cleanup(indexed_array_free)))

/* An error for a wrong name lists those near it. */
int indexed_array_open(struct indexed_array *array, const char *name, struct error *err);

/* Parses the attributes of every group and array, as opening an NWB file does. */
int index_walk(struct index *index, struct store *store, struct contents *contents,
	       struct error *err);
