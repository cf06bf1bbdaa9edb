#include "insight/ratio.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define CONFIDENCE 0.95
#define LESSER_CONFIDENCE 0.9 /* The most that three runs a side can give. */
#define MOST_EXACT_PAIRS 625  /* The counts of orderings then still fit a double's 53 bits. */
#define ROUNDING 1e-12
#define BISECTIONS 64

struct samples {
	struct numbers before, after; /* Logarithms, ascending. */
	int64_t pairs;
	double *orderings; /* The share of them that give each U; NULL if there are too many. */
};

static void take_logarithms(const struct numbers *values, struct numbers *logarithms)
{
	array_each(value, values)
		if (*value > 0 && isfinite(*value))
			numbers_add(logarithms, log(*value));
	numbers_sort(logarithms);
}

/* U's distribution is the coefficients of a Gaussian binomial, built one factor at a time. */
static double *count_orderings(size_t n, size_t m)
{
	size_t most = n * m;
	double *counts = xcalloc(most + 1, sizeof *counts), total = 0;
	counts[0] = 1;
	for (size_t i = 1; i <= n; i++) {
		for (size_t u = most; u >= m + i; u--)
			counts[u] -= counts[u - m - i];
		for (size_t u = i; u <= most; u++)
			counts[u] += counts[u - i];
	}
	for (size_t u = 0; u <= most; u++)
		total += counts[u];
	for (size_t u = 0; u <= most; u++)
		counts[u] /= total;
	return counts;
}

/* The chance that equals give a U at least this far from the middle, on either side. */
static double both_tails(const struct samples *samples, int64_t u)
{
	double pairs = (double)samples->pairs, tail = 0;
	if (!samples->orderings) {
		double runs = (double)(samples->before.count + samples->after.count);
		double deviation = sqrt(pairs * (runs + 1) / 12);
		return fmin(erfc((pairs / 2 - (double)u - 0.5) / deviation / M_SQRT2), 1);
	}
	for (int64_t i = 0; i <= u; i++)
		tail += samples->orderings[i];
	return fmin(2 * tail, 1);
}

/* How many differences, after less before, are at most `limit`. */
static int64_t count_within(const struct samples *samples, double limit)
{
	int64_t count = 0;
	size_t within = 0;
	array_each(before, &samples->before) {
		while (within < samples->after.count &&
		       samples->after.items[within] - *before <= limit)
			within++;
		count += (int64_t)within;
	}
	return count;
}

/* The difference of this rank, from 1, found without listing them all. */
static double difference_at(const struct samples *samples, int64_t rank)
{
	const struct numbers *before = &samples->before, *after = &samples->after;
	double low = after->items[0] - before->items[before->count - 1] - 1;
	double high = after->items[after->count - 1] - before->items[0];
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;
		*(count_within(samples, middle) >= rank ? &high : &low) = middle;
	}
	return high;
}

/* The largest U that the test rejects, or -1. */
static int64_t critical_u(const struct samples *samples, double confidence)
{
	int64_t rejected = -1, accepted = samples->pairs / 2;
	while (accepted - rejected > 1) {
		int64_t middle = (rejected + accepted) / 2;
		bool rejects = both_tails(samples, middle) <= 1 - confidence + ROUNDING;
		*(rejects ? &rejected : &accepted) = middle;
	}
	return rejected;
}

static void bound(const struct samples *samples, struct ratio *ratio)
{
	double confidence = critical_u(samples, CONFIDENCE) < 0 ? LESSER_CONFIDENCE : CONFIDENCE;
	int64_t critical = critical_u(samples, confidence);
	if (critical < 0)
		return;
	/* Ties count against a change, which keeps the test and the interval in step. */
	int64_t not_slower = count_within(samples, ROUNDING);
	int64_t not_faster = samples->pairs - count_within(samples, -ROUNDING);
	ratio->p = both_tails(samples, not_slower < not_faster ? not_slower : not_faster);
	ratio->confidence = confidence;
	ratio->low = exp(difference_at(samples, critical + 1));
	ratio->high = exp(difference_at(samples, samples->pairs - critical));
}

struct ratio ratio_between(const struct numbers *before, const struct numbers *after)
{
	struct ratio ratio = { NAN, NAN, NAN, NAN, NAN };
	struct samples samples = { 0 };
	take_logarithms(before, &samples.before);
	take_logarithms(after, &samples.after);
	size_t n = samples.before.count, m = samples.after.count;
	samples.pairs = (int64_t)(n * m);
	if (n && m) {
		samples.orderings =
			samples.pairs <= MOST_EXACT_PAIRS ? count_orderings(n, m) : NULL;
		ratio.estimate = exp((difference_at(&samples, (samples.pairs + 1) / 2) +
				      difference_at(&samples, samples.pairs / 2 + 1)) /
				     2);
		bound(&samples, &ratio);
	}
	free(samples.orderings);
	numbers_free(&samples.before);
	numbers_free(&samples.after);
	return ratio;
}

enum change ratio_classify(const struct ratio *ratio, double threshold)
{
	double limit = 1 + threshold + ROUNDING;
	if (isnan(ratio->estimate))
		return CHANGE_UNKNOWN;
	/* So weak a test is believed only where its whole interval is past the threshold. */
	if (ratio->confidence != CONFIDENCE)
		return ratio->low > limit	 ? CHANGE_SLOWER
		       : ratio->high < 1 / limit ? CHANGE_FASTER
						 : CHANGE_TOO_FEW;
	if (ratio->p > 1 - CONFIDENCE + ROUNDING)
		return CHANGE_NONE;
	return ratio->estimate > limit	     ? CHANGE_SLOWER
	       : ratio->estimate < 1 / limit ? CHANGE_FASTER
					     : CHANGE_SMALL;
}
