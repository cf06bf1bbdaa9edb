/* A plan's source as JSON, which a batch stores so that it can be resumed, debugged or replayed. */
#pragma once

#include "suite/plan.h"

/* The plan's suites and options, and the command given after "--", without secrets. */
cJSON *source_describe(const struct plan *plan, const struct strlist *command);
/* Fills the plan's suites and options from plan->source, which they point into. */
int source_restore(struct plan *plan, const struct strlist *params, struct error *err);
/* Whether they are the same, leaving out the conditions if the stored one has none. */
bool source_matches(const cJSON *source, const cJSON *stored);
bool source_conditions(const cJSON *source, struct strlist *conditions); /* False if it has none. */
