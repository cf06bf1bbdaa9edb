/* Whether a batch passes: every run acceptable, and every budget kept. */
#pragma once

#include "db/select.h"
#include "suite/plan.h"

/* Stores a remark for each broken budget. Returns EXIT_OK or EXIT_TROUBLE, or -1. */
int acceptance_check(struct db *db, const struct selection *runs, const struct plan *plan,
		     struct error *err);
