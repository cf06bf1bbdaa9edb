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

struct hdf5_dataset {	/* All zeros is closed. It points into itself, so it must not move. */
	hid_t id, type; /* See hdf5_memory_type. */
	char *name;	/* For messages: 'path' in location. */
	struct dataset_settings settings; /* Its method is no longer METHOD_BEST. */
	/*
	 * A dataset that is not chunked has runs of its bytes as chunks. `locate` is NULL if only
	 * libhdf5 knows where the items are, or how to decode them.
	 */
	struct chunked_array source;
	uint8_t *fill;
	bool is_chunked;
	bool has_plain_edges; /* Chunks that reach past the shape are stored unfiltered. */
	bool may_leave_gaps;  /* H5Dread may not write every item. */
	bool told_of_absent_source;
	char *holder;	/* If it is contiguous: the file with its bytes, */
	int64_t offset; /* and where; -1 if they were never written. */
};

/* libhdf5 opens such files itself, past the driver, so ask before any H5Dread. */
int hdf5_check_external_storage(hid_t dataset, struct error *err);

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
