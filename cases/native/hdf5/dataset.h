/* One HDF5 dataset of fixed-size items: its description, where its chunks lie, and reading it. */
#pragma once

#include "cases/native/hdf5/file.h"

enum hdf5_method { METHOD_BEST, METHOD_LIBRARY, METHOD_DIRECT };

struct dataset_settings {
	enum hdf5_method method;
	int64_t cache_bytes;  /* Of libhdf5's chunk cache; negative for its default. */
	int64_t batch_frames; /* Along the first axis, for each H5Dread; 0 for all at once. */
	struct pipeline_limits limits;
};

struct hdf5_dataset { /* All zeros is closed. It points into itself, so it must not move. */
	hid_t id, type;
	char *name;			  /* For messages: 'path' in location. */
	struct dataset_settings settings; /* Its method is no longer METHOD_BEST. */
	/*
	 * A dataset that is not chunked has runs of its bytes as chunks. `locate` is NULL if only
	 * libhdf5 knows where the items are, or how to decode them.
	 */
	struct chunked_array source;
	uint8_t *fill;
	bool is_chunked, has_plain_edges;
	char *holder;	/* If it is contiguous: the file with its bytes, */
	int64_t offset; /* and where; -1 if they were never written. */
};

/* False for a type whose items are not all in the dataset, such as a string of any length. */
bool hdf5_describe_type(hid_t type, struct dtype *dtype);
/* Rank 0 for a scalar, and one empty axis for a null dataspace. */
struct shape hdf5_describe_space(hid_t space);

/* Close it even after an error. */
int hdf5_dataset_open(struct hdf5_dataset *dataset, const struct hdf5_file *file, const char *path,
		      struct dataset_settings settings, struct error *err);
void hdf5_dataset_close(struct hdf5_dataset *dataset);
#define scoped_hdf5_dataset __attribute__((cleanup(hdf5_dataset_close)))

/*
 * As pipeline_read, by the dataset's method. Threads may call it at once, and so may processes
 * forked since it was opened, each with a store of its own.
 */
int hdf5_dataset_read(struct hdf5_dataset *dataset, const struct selection *selection,
		      struct store *store, uint8_t *result, uint64_t *sum, struct error *err);

/* The `find` of a frame_source, whose `user` is the dataset. Only the direct method finds any. */
bool hdf5_dataset_find(void *user, const struct selection *selection, struct store *store,
		       struct buffer *path, int64_t *offset);

/* methods.c: the `locate` of a chunked and of a contiguous dataset, which is their `user`. */
int hdf5_locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
		      struct error *err);
int hdf5_locate_run(void *user, const int64_t *index, struct chunk_place *place, struct error *err);
