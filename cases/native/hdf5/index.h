/* Writes a reference index of an HDF5 file, in the form that both LINDI and fsspec read. */
#pragma once

#include "cases/native/hdf5/contents.h"
#include "cases/native/hdf5/file.h"

/*
 * `url` is how the index names the file. `path` appears whole or not at all.
 * Adds what it found to `contents`.
 */
int hdf5_write_index(struct hdf5_file *file, const char *url, struct store *store, const char *path,
		     struct contents *contents, struct error *err);
