/* The command line of `netbench read`. */
#pragma once

#include "base/options.h"
#include "cases/native/pipeline/pipeline.h"

struct read_settings { /* What was not given is NULL or 0. */
	const char *format, *dataset, *slice, *mode, *output, *replay;
	int64_t block_bytes;
	struct pipeline_limits limits;
	struct store_settings store;
};

extern const struct usage read_usage;
extern const struct read_settings read_defaults;
