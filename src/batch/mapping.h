/* Hands a stored run's reads to the native reader, which says which datasets and chunks they were.
 */
#pragma once

#include "base/json.h"
#include "batch/revisit.h"

struct mapping_options {
	const char *dataset, *slice; /* Either may be NULL. */
	struct strlist params;	     /* NAME=VALUE, for what was stored redacted. */
};

/* `run` needs its ledger. The caller deletes the map, which netbench-map(1) describes. */
cJSON *mapping_make(struct db *db, const struct result *run, const struct mapping_options *options,
		    struct error *err);
