/* Changing a batch that is stored already. */
#pragma once

#include <stdint.h>

#include "db/db.h"
#include "record/result.h"

/* As db_finish_batch, for a batch that finished elsewhere, at this ISO 8601 date. */
int db_finish_batch_at(struct db *db, int64_t batch_id, const char *date, struct error *err);

int db_add_info(struct db *db, int64_t run_id, const struct info *info, struct error *err);
/* From every run of the batch, the rows whose names start so. */
int db_remove_info(struct db *db, int64_t batch_id, const char *prefix, struct error *err);
