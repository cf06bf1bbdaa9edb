/* What could be run, and what is about to be. */
#pragma once

#include "suite/plan.h"

void listing_print_suite(const struct suite *suite); /* Its chosen cases. */
int listing_print_plan(const struct plan *plan, bool json, struct error *err);
