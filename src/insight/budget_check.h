/* Holds the repeats of one case and combination against one budget. */
#pragma once

#include "insight/statistics.h"
#include "record/budget.h"
#include "record/result.h"

struct budget_check { /* Start from all zeros and a budget. */
	struct budget budget;
	struct numbers values;
	double worst;
	int64_t worst_run_id;
	const char *doubt; /* Why some run cannot be judged. */
	int64_t doubtful_run_id;
	int64_t skipped_run_id, fetching_run_id; /* 0 unless a run was skipped. */
};

void budget_check_add(struct budget_check *check, const struct result *result);
/* How it was broken, which the caller frees, and by which run; NULL if it holds. Frees the values.
 */
char *budget_check_finish(struct budget_check *check, int64_t *run_id);
