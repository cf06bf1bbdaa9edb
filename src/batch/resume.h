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
