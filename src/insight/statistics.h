/* Robust summaries of a few repeats. */
#pragma once

#include <stddef.h>

#include "base/memory.h"

struct numbers {
	double *items;
	size_t count, capacity;
};
void numbers_add(struct numbers *numbers, double value); /* Leaves out NAN. */
void numbers_free(struct numbers *numbers);
#define scoped_numbers __attribute__((cleanup(numbers_free)))

void numbers_sort(struct numbers *numbers);

/* Each reorders the numbers, and gives NAN if there are too few. */
double numbers_at_rank(struct numbers *numbers, size_t rank); /* From 0, for the least. */
double numbers_median(struct numbers *numbers);
/* The median absolute deviation, scaled to match a normal distribution's standard deviation. */
double numbers_spread(struct numbers *numbers);
