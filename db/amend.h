/* Changing a batch that is stored already. */
#pragma once

#include <stdint.h>

#include "db/db.h"

/* As db_finish_batch, for a batch that finished elsewhere, at this ISO 8601 date. */
int db_finish_batch_at(struct db *db, int64_t batch_id, const char *date, struct error *err);
