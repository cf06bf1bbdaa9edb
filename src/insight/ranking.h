/*
 * Which groups are compared with each other in a table, and which of them was fastest. Those are
 * the groups of one case, or all those of suites where each case has just one. The time of a whole
 * process is never ranked against that of a single phase.
 */
#pragma once

#include "insight/summary.h"

struct rank {
	const struct group *fastest; /* NULL if there is no other group to compare with. */
	double ratio;		     /* Of the median times; NAN without `fastest`. */
	bool is_best;		     /* It is the fastest, and can be told apart from the next. */
	bool is_set_apart;	     /* It is a whole process, beside groups that time a phase. */
};

/* One for each of the summary's groups. The caller frees them. */
struct rank *ranking_of(const struct summary *summary);

#define SET_APART_SENTENCE \
	"this time covers the whole process, so it is not ranked against the cases that time one phase."
