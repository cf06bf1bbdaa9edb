/*
 * Adds one batch to a database that may hold an earlier or a later copy of it. A batch is known by
 * its uid, and a run within it by its identity and when it started.
 */
#pragma once

#include "import/import.h"
#include "record/batch.h"
#include "record/result.h"

struct held_run {
	int64_t run_id;
	const char *started_at;
	size_t findings;
	size_t next; /* 1 + the index of another with this identity, or 0. */
	bool unfinished, warm_up, matched;
};

struct merge { /* All zeros may be freed. */
	struct db *db;
	int64_t batch_id;
	struct import_tally *tally;
	ARRAY(struct held_run) held; /* What the database had of the batch. */
	struct map by_identity, dates;
};

int merge_begin(struct merge *merge, struct db *db, const struct batch *batch,
		struct import_tally *tally, struct error *err);
int merge_run(struct merge *merge, const struct result *result, struct error *err);
/* `finished_at` is that of the copy being merged, and may be NULL. */
int merge_end(struct merge *merge, const char *finished_at, struct error *err);
void merge_free(struct merge *merge);
#define scoped_merge __attribute__((cleanup(merge_free)))
