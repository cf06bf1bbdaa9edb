/* Selectors: 12, b3 or a label, each optionally narrowed as in b3:reader=zarr:case=open. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "db/db.h"

struct selection {
	ARRAY(int64_t) run_ids; /* Ascending. */
	int64_t batch_id;	/* UNKNOWN if the runs come from several. */
	bool is_one_run;	/* The selector was a run id. */
};

void selection_free(struct selection *selection);
#define scoped_selection __attribute__((cleanup(selection_free)))

/*
 * Each overwrites the selection. A NULL text means the last batch. One that matches nothing is
 * an error that lists what there is.
 */
int db_select(struct db *db, const char *text, struct selection *selection, struct error *err);
/* These may select nothing. */
int db_select_batch(struct db *db, int64_t batch_id, struct selection *selection,
		    struct error *err);
int db_select_all(struct db *db, struct selection *selection, struct error *err);

/* Refuses a label that a selector could not name. Accepts NULL. */
int selector_check_label(const char *label, struct error *err);
