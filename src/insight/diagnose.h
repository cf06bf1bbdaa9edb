/* Says why a run was slow. */
#pragma once

#include "db/select.h"
#include "record/result.h"

/* Adds the findings that one run's own numbers show, largest first. */
void diagnose_result(struct result *result);
/* Stores the findings that show only beside the batch's other runs; none is stored twice. */
int diagnose_batch(struct db *db, const struct selection *batch, struct error *err);

/* Whether the rule names what bounds a run, rather than something to mend. */
bool rule_is_verdict(const char *rule);
