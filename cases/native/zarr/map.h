/* Which of a run's objects are Zarr's: the chunks or shards of an array, or metadata. */
#pragma once

#include "cases/native/map/source.h"
#include "cases/native/stores/store.h"

/* Settles those objects, and adds a source for each store. */
void zarr_map(object_list *objects, struct store *store, source_list *sources);
