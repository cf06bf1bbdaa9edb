/* What a scientist calls a piece of machine code: "HDF5", not "libhdf5_serial.so.103.3.1". */
#pragma once

#include <stdbool.h>

#include "process/mappings.h"

char *library_of_mapping(const struct mapping *mapping) NEVER_NULL; /* The caller frees it. */
/* For a library that is often built into others, as numcodecs has zstd; otherwise NULL. */
const char *library_of_function(const char *function);
bool library_is_codec(const char *library);
/* False for those that are known to have no other library built in. */
bool library_may_embed(const char *library);
