/* Whether a batch passes: every run acceptable, and every budget kept. */
#pragma once

#include "db/select.h"
#include "suite/plan.h"

/* Stores, and appends a line for, each broken budget. Returns EXIT_OK or EXIT_TROUBLE, or -1. */
int judge_batch(struct db *db, const struct selection *runs, const struct plan *plan,
		struct strlist *broken_budgets, struct error *err);
