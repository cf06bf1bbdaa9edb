/* Where in an HDF5 file the chunks lie that a run read. */
#pragma once

#include "cases/native/map/source.h"
#include "cases/native/stores/store.h"

/* Fills in the source and settles the object. Returns 0, or -1 if the file cannot be opened. */
int hdf5_map(struct mapped_object *object, struct store *store, struct mapped_source *source,
	     struct error *err);
