/* Turns a reference index of a local file into the Zarr (version 2) that it stands for. */
#pragma once

#include "base/error.h"

/* Writes a file for each key, and .zmetadata. The index is trusted: its keys become paths. */
int index_unpack(const char *index_path, const char *folder, struct error *err);
