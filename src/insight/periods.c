#include "insight/periods.h"

#include <math.h>
#include <stdbool.h>

void periods_free(struct periods *periods)
{
	array_free(periods);
}

void periods_add(struct periods *periods, double start_s, double end_s)
{
	if (start_s < end_s)
		*array_push(periods) = (struct period){ start_s, end_s };
}

static int earliest_first(const void *a, const void *b)
{
	const struct period *left = a, *right = b;
	return (left->start_s > right->start_s) - (left->start_s < right->start_s);
}

static bool is_sorted(const struct periods *periods)
{
	for (size_t i = 1; i < periods->count; i++)
		if (periods->items[i].start_s < periods->items[i - 1].start_s)
			return false;
	return true;
}

double periods_merge(struct periods *periods)
{
	size_t kept = 0;
	double covered_s = 0;
	if (!is_sorted(periods))
		array_sort(periods, earliest_first);
	array_each(period, periods) {
		struct period *last = kept ? &periods->items[kept - 1] : NULL;
		if (last && period->start_s <= last->end_s)
			last->end_s = fmax(last->end_s, period->end_s);
		else
			periods->items[kept++] = *period;
	}
	periods->count = kept;
	array_each(period, periods)
		covered_s += period->end_s - period->start_s;
	return covered_s;
}

double periods_subtract(struct periods *periods, struct periods *others)
{
	struct periods left = { 0 };
	size_t first = 0;
	periods_merge(periods);
	periods_merge(others);
	array_each(period, periods) {
		double from_s = period->start_s;
		while (first < others->count && others->items[first].end_s <= from_s)
			first++;
		for (size_t i = first;
		     i < others->count && others->items[i].start_s < period->end_s; i++) {
			periods_add(&left, from_s, others->items[i].start_s);
			from_s = others->items[i].end_s;
		}
		periods_add(&left, from_s, period->end_s);
	}
	periods_free(periods);
	*periods = left;
	return periods_merge(periods);
}
