/* The direct method: libhdf5 only says where the chunks are, and the pipeline reads them. */
#pragma once

#include "cases/native/hdf5/dataset.h"

/* Where a chunk is stored. It fails for one that was never written, too. */
int hdf5_find_chunk(hid_t dataset, const struct shape *chunks, const int64_t *index,
		    struct chunk_place *place, struct error *err);

/* The `locate` of a chunked and of a contiguous dataset, which is their `user`. */
int hdf5_locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
		      struct error *err);
int hdf5_locate_run(void *user, const int64_t *index, struct chunk_place *place, struct error *err);

/* As hdf5_dataset_read. */
int hdf5_read_directly(const struct hdf5_dataset *dataset, const struct selection *selection,
		       struct store *store, uint8_t *result, uint64_t *sum, struct error *err);

/* The `find` of a frame_source, whose `user` is the dataset. Only this method finds any. */
bool hdf5_dataset_find(void *user, const struct selection *selection, struct store *store,
		       struct buffer *path, int64_t *offset);
