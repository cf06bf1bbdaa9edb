/* How the commands that store or show runs print them. */
#pragma once

#include "batch/session.h"
#include "db/select.h"

int results_print_json(struct db *db, const struct selection *runs, struct error *err);
int results_print(struct db *db, const struct selection *runs, bool json, struct error *err);
/* Points to a lone run that passed; the notes point to any other. */
void results_print_stored(const struct db *db, const struct selection *runs, bool passed);
/* The run that the database refused, if there is one. */
void results_print_unstored(const struct session *session);
