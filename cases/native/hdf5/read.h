/* `netbench read` on HDF5. In a build without libhdf5, absent.c stands in for all of it. */
#pragma once

#include "cases/native/formats/format.h"

/* The `read` of the format. */
int hdf5_read(struct reading *reading, struct error *err);

/* Reads and reports a dataset that an index links to. */
int hdf5_read_linked(struct reading *reading, const char *location, const char *path,
		     struct error *err);
