/* The steps of comparison_load. */
#pragma once

#include "insight/comparison/comparison.h"

/* Fills in the pairs' groups, and what is unpaired. `across_cases` disregards the cases' names. */
void pair_groups(struct comparison *comparison, bool across_cases);

int find_trouble(struct db *db, struct pair *pair, const struct result typical[SIDE_COUNT],
		 struct error *err);
/*
 * `typical` holds each side's run nearest its median time, here with its ledger. `direction` is 1
 * if B is slower, -1 if it is faster, and 0 for neither.
 */
char *explain_change(const struct pair *pair, const struct result typical[SIDE_COUNT],
		     int direction);
int find_divergence(struct db *db, struct pair *pair, int slower_side, struct error *err);
int find_differences(struct db *db, const struct result typical[SIDE_COUNT],
		     struct strlist *differences, struct error *err);

/* Whether the medians of a count, such as the requests, are far enough apart to be told of. */
bool counts_differ(const struct pair *pair);
