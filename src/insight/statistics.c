#include "insight/statistics.h"

#include <math.h>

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

double numbers_median(struct numbers *numbers)
{
	if (!numbers->count)
		return NAN;
	array_sort(numbers, ascending);
	return (numbers->items[(numbers->count - 1) / 2] + numbers->items[numbers->count / 2]) / 2;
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
