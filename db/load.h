/* Reading batches and runs back into records. */
#pragma once

#include "base/strlist.h"
#include "db/select.h"
#include "record/batch.h"
#include "record/result.h"

#define FIRST_REQUESTS 250000

enum detail {
	FIGURES_ONLY, /* The run's own row, its metrics and its info. */
	WITHOUT_LEDGER,
	WITH_LEDGER,
	WITH_FIRST_REQUESTS, /* The same, with no more than FIRST_REQUESTS of them. */
};

/* Each overwrites its record, which the caller frees even after an error. */
int db_load_batch(struct db *db, int64_t batch_id, struct batch *batch, struct error *err);
int db_load_result(struct db *db, int64_t run_id, enum detail detail, struct result *result,
		   struct error *err);
/* The result that a user's word names, which must be a run id. */
int db_load_named_result(struct db *db, const char *word, enum detail detail, struct result *result,
			 struct error *err);

/* One at a time, so memory stays flat. The visitor returns 0, or -1 with err set to stop. */
typedef int result_visitor(void *user, const struct result *result, struct error *err);
int db_each_result(struct db *db, const struct selection *selection, enum detail detail,
		   result_visitor *visit, void *user, struct error *err);

/* Oldest first. */
typedef int batch_visitor(void *user, const struct batch *batch, struct error *err);
int db_each_batch(struct db *db, batch_visitor *visit, void *user, struct error *err);
/* Sets *batch_id to that of the batch with this uid, or to UNKNOWN. */
int db_find_batch(struct db *db, const char *uid, int64_t *batch_id, struct error *err);

struct batch_outline {
	int64_t status_counts[STATUS_COUNT];
	struct strlist subjects; /* Its suites, or cases without one; the caller frees them. */
};
int db_outline_batch(struct db *db, int64_t batch_id, struct batch_outline *outline,
		     struct error *err);
