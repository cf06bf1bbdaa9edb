/* The steps of comparison_load. */
#pragma once

#include "base/buffer.h"
#include "insight/comparison/comparison.h"

#define NOTABLE_SHARE 0.3 /* Of the change in time, for a cause that is itself a time. */

static inline double share_of_change(const struct result typical[SIDE_COUNT], double added_s)
{
	return added_s / (typical[SIDE_B].figures.wall_s - typical[SIDE_A].figures.wall_s);
}

/* Fills in the pairs' groups, and what is unpaired. `across_cases` disregards the cases' names. */
void pair_groups(struct comparison *comparison, bool across_cases);

int find_trouble(struct db *db, struct pair *pair, const struct result typical[SIDE_COUNT],
		 struct error *err);
/*
 * Sets the pair's explanation. `typical` holds each side's run nearest its median time. `direction`
 * is 1 if B is slower, -1 if it is faster, and 0 for neither.
 */
int explain_change(struct db *db, struct pair *pair, const struct result typical[SIDE_COUNT],
		   int direction, struct error *err);
/* Appends a sentence each on the activity, the library and the line that changed most, if any did.
 */
void explain_shifts(const struct result typical[SIDE_COUNT], int slower_side, struct buffer *text);
bool activities_are_comparable(const struct result typical[SIDE_COUNT]);
int find_divergence(struct db *db, struct pair *pair, int slower_side, struct error *err);
int find_differences(struct db *db, const struct result typical[SIDE_COUNT],
		     struct strlist *differences, struct error *err);

/* Whether the medians of a count, such as the requests, are far enough apart to be told of. */
bool counts_differ(const struct pair *pair);
