/* Picking up a batch that did not finish. */
#pragma once

#include "db/db.h"
#include "suite/plan.h"

/*
 * The latest batch of this kind, and of this label if one is given, that has this plan; without a
 * plan, this machine's latest unfinished one, never an imported stranger's. Sets *batch_id to
 * UNKNOWN if there is none.
 */
int resume_find_batch(struct db *db, const char *kind, const char *label, const struct plan *plan,
		      int64_t *batch_id, struct error *err);

/*
 * Appends the conditions of the batch that would be found without a plan, except those that were
 * redacted. If there is no such batch or database it appends none, and leaves the error for later.
 */
void resume_peek_conditions(const char *path, const char *kind, const char *label,
			    struct strlist *conditions);
/* Fails unless the batch was measured under these conditions, or is too old to say. */
int resume_check_conditions(struct db *db, int64_t batch_id, const struct strlist *conditions,
			    struct error *err);

enum batch_source { BATCH_HAS_NO_LEDGER, BATCH_USED_PACKETS, BATCH_USED_PROBE };
/* Where the requests of the batch's runs so far came from. */
int resume_find_source(struct db *db, int64_t batch_id, enum batch_source *source,
		       struct error *err);

/* Makes a stored batch's plan again, and moves to the folder that it ran in. */
int resume_load_plan(struct db *db, int64_t batch_id, const struct strlist *params,
		     struct plan *plan, struct error *err);

#define STEP_FINISHED INT64_C(-2)
/*
 * For each of the plan's steps: STEP_FINISHED, the id of its interrupted run, or UNKNOWN if it
 * never began. The caller frees the array. NULL with err set.
 */
int64_t *resume_match_steps(struct db *db, int64_t batch_id, const struct plan *plan,
			    struct error *err);
/* Leaves in the plan only the steps that resuming would make. */
int resume_drop_finished(struct db *db, int64_t batch_id, struct plan *plan, struct error *err);
