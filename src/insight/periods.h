/* Sets of stretches of time. */
#pragma once

#include "base/memory.h"

struct period {
	double start_s, end_s;
};

struct periods { /* All zeros is empty. */
	struct period *items;
	size_t count, capacity;
};
void periods_free(struct periods *periods);
#define scoped_periods __attribute__((cleanup(periods_free)))

void periods_add(struct periods *periods, double start_s, double end_s); /* Unless it is empty. */
/* Sorts them and joins those that touch. Returns the time they cover. */
double periods_merge(struct periods *periods);
/* Merges both, and takes `others` out of `periods`. Returns the time that is left. */
double periods_subtract(struct periods *periods, struct periods *others);
