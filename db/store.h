/* Writing batches and runs. */
#pragma once

#include "db/db.h"
#include "record/batch.h"
#include "record/result.h"

/* Sets batch_id, and a random uid if it has none. The batch counts as alive until db_close. */
int db_add_batch(struct db *db, struct batch *batch, struct error *err);
/* Takes over an unfinished batch; fails if its netbench is still running. */
int db_claim_batch(struct db *db, int64_t batch_id, struct error *err);
int db_finish_batch(struct db *db, int64_t batch_id, struct error *err);

/* Stores the result whole, in place of the run with its run_id, or as a new run whose id it sets.
 */
int db_store_result(struct db *db, struct result *result, struct error *err);
int db_discard_run(struct db *db, int64_t run_id, struct error *err);
int db_add_finding(struct db *db, int64_t run_id, const struct finding *finding, struct error *err);
