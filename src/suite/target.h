/* From what the user typed (a path, SUITE, SUITE/CASE or CASE, with globs) to chosen cases. */
#pragma once

#include "suite/suite.h"

/* Adds the suites that `target` names to `suites`, once each, and chooses its cases in them. */
int target_resolve(struct suite_list *suites, const char *target, struct error *err);
/* Every suite in ./cases, NETBENCH_PATH and the built-in folder; warns of those that are broken. */
void target_resolve_all(struct suite_list *suites);
