/* The library method: H5Dread, on the whole selection, or a batch or a chunk at a time. */
#pragma once

#include "cases/native/hdf5/dataset.h"

/* As hdf5_dataset_read. */
int hdf5_read_tiles(struct hdf5_dataset *dataset, const struct selection *selection,
		    struct store *store, uint8_t *result, uint64_t *sum, struct error *err);
