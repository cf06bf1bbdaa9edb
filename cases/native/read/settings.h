/* The command line of `netbench read`. */
#pragma once

#include "base/options.h"
#include "cases/native/pipeline/pipeline.h"

struct stream_settings {
	const char *sink;
	int64_t batch_frames, frames, loop_frames, processes;
	int64_t readahead; /* In batches, or with no sink in blocks. Negative if not given. */
	double rate_hz;
};

struct read_settings { /* What was not given is NULL or 0. */
	const char *format, *dataset, *slice, *mode, *output, *replay, *map;
	int64_t block_bytes;
	bool include_open;
	struct pipeline_limits limits;
	struct store_settings store;

	/* For HDF5 only. */
	const char *method, *write_index, *download;
	int64_t chunk_cache_bytes; /* Negative if not given. */
	struct stream_settings stream;
};

extern const struct usage read_usage;
extern const struct read_settings read_defaults;

/* Refuses HDF5's options where they contradict each other or would do nothing. */
int read_settings_check_hdf5(const struct read_settings *settings, const struct strlist *locations,
			     struct error *err);
/* Refuses them all, for a location in another format. */
int read_settings_refuse_hdf5(const struct read_settings *settings, const char *location,
			      struct error *err);
