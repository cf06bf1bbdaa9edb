/* The runs that a report covers, grouped as the terminal groups them. */
#pragma once

#include "base/strlist.h"
#include "insight/summary.h"

#define SCOPE_SELECTOR "selector"

struct scope {
	struct db *db;
	const struct strlist *selectors; /* Empty for the last batch. */
	struct selection selection;	 /* Each run once. */
	struct map chosen_by;		 /* From a run id to the first selector that matched it. */
	struct selection named;		 /* The runs that were asked for by id. */
	/*
	 * Where two selectors hold the same case, as `before` and `after` do, their runs are kept
	 * apart by a further parameter, SCOPE_SELECTOR.
	 */
	struct summary summary;
};

/* Overwrites the scope, which the caller frees even after an error. */
int scope_load(struct scope *scope, struct db *db, const struct strlist *selectors,
	       struct error *err);
void scope_free(struct scope *scope);

/* The selector that matched the run; NULL if none did. It is "" for the last batch. */
const char *scope_selector(const struct scope *scope, int64_t run_id);
