/* Many runs at a glance: a row for each case and combination, then what needs attention. */
#pragma once

#include "db/select.h"
#include "report/labels.h"

struct pivot_choice {
	const char *param; /* Its values are laid across the columns. */
	enum figure_id
		figures[4]; /* In each cell. The least of the first is the best of its row. */
	size_t figure_count;
};

/* From the user's words; `param` may be NULL if `figures` is empty. */
int pivot_choose(struct pivot_choice *choice, const char *param, const struct strlist *figures,
		 struct error *err);

/* The table and its notes. `pivot` may be NULL. */
int overview_print(struct db *db, const struct selection *selection,
		   const struct pivot_choice *pivot, struct error *err);

/* The table with a parameter across its columns: pivot.c. */
int overview_print_pivot(const struct labels *labels, const struct pivot_choice *choice,
			 struct error *err);
