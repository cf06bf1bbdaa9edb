/* Lists of what is stored. */
#pragma once

#include "db/select.h"

int history_print_batches(struct db *db, struct error *err);
int history_print_runs(struct db *db, const struct selection *selection, struct error *err);
/* Grouped by signature, the commonest first. */
int history_print_crashes(struct db *db, const struct selection *selection, struct error *err);
