#include "insight/statistics.h"

#include <math.h>

#include "base/random.h"

#define MAD_TO_DEVIATION 1.4826

void numbers_add(struct numbers *numbers, double value)
{
	if (!isnan(value))
		*array_push(numbers) = value;
}

void numbers_free(struct numbers *numbers)
{
	array_free(numbers);
}

static int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;
	return (left > right) - (left < right);
}

void numbers_sort(struct numbers *numbers)
{
	array_sort(numbers, ascending);
}

/* Hoare's selection, in linear time: a run may have a million waits. */
double numbers_at_rank(struct numbers *numbers, size_t rank)
{
	double *items = numbers->items;
	uint64_t seed = numbers->count;
	if (rank >= numbers->count)
		return NAN;
	ptrdiff_t first = 0, last = (ptrdiff_t)numbers->count - 1, wanted = (ptrdiff_t)rank;
	while (first < last) {
		double pivot =
			items[first + (ptrdiff_t)random_below(&seed, (uint64_t)(last - first + 1))];
		ptrdiff_t low = first, high = last;
		while (low <= high) {
			while (items[low] < pivot)
				low++;
			while (items[high] > pivot)
				high--;
			if (low > high)
				break;
			double swapped = items[low];
			items[low++] = items[high];
			items[high--] = swapped;
		}
		first = high < wanted ? low : first;
		last = wanted < low ? high : last;
	}
	return items[rank];
}

double numbers_median(struct numbers *numbers)
{
	double upper = numbers_at_rank(numbers, numbers->count / 2);
	if (numbers->count % 2)
		return upper;
	return (numbers_at_rank(numbers, numbers->count / 2 - 1) + upper) / 2;
}

double numbers_spread(struct numbers *numbers)
{
	scoped_numbers struct numbers deviations = { 0 };
	double median = numbers_median(numbers);
	if (numbers->count < 2)
		return NAN;
	array_each(value, numbers)
		numbers_add(&deviations, fabs(*value - median));
	return MAD_TO_DEVIATION * numbers_median(&deviations);
}
