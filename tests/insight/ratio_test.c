/* The rank test and its interval against published values and brute force, and their error rates.
 */
#include <math.h>

#include "base/random.h"
#include "insight/ratio.h"
#include "tests/unit.h"

#define DEFAULT_THRESHOLD 0.1

static struct ratio ratio_of(const double *before, size_t n, const double *after, size_t m)
{
	return ratio_between(&(struct numbers){ (double *)before, n },
			     &(struct numbers){ (double *)after, m });
}

static void assert_near(double value, double expected, double tolerance)
{
	if (!(fabs(value - expected) <= tolerance))
		fail_msg("expected %.9g, got %.9g", expected, value);
}

static double noisy(uint64_t *seed, double time_s)
{
	double radius = sqrt(-2 * log(1 - random_unit(seed)));
	return time_s * (1 + 0.05 * radius * cos(2 * M_PI * random_unit(seed)));
}

static struct ratio draw(uint64_t *seed, size_t runs, double slowdown)
{
	double before[200], after[200];
	for (size_t i = 0; i < runs; i++) {
		before[i] = noisy(seed, 1);
		after[i] = noisy(seed, slowdown);
	}
	return ratio_of(before, runs, after, runs);
}

static int regressions_in_100(uint64_t seed, size_t runs, double slowdown)
{
	int count = 0;
	for (int i = 0; i < 100; i++) {
		struct ratio ratio = draw(&seed, runs, slowdown);
		count += ratio_classify(&ratio, DEFAULT_THRESHOLD) == CHANGE_SLOWER;
	}
	return count;
}

TEST(equals_pass_and_a_fifth_slower_is_caught)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		assert_in_range(regressions_in_100(seed, 10, 1), 0, 2);
		assert_in_range(regressions_in_100(seed, 10, 1.2), 95, 100);
		assert_in_range(regressions_in_100(seed, 3, 1), 0, 2);
	}
}

/* Both the exact distribution and, for many runs, the normal approximation. */
TEST(the_interval_covers_the_truth_as_often_as_it_says)
{
	static const size_t runs[] = { 10, 25, 60 };
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++) {
		uint64_t seed = 7;
		int covered = 0;
		for (int trial = 0; trial < 1000; trial++) {
			struct ratio ratio = draw(&seed, runs[i], 1.5);
			covered += ratio.low <= 1.5 && 1.5 <= ratio.high;
		}
		assert_in_range(covered, 930, 975);
	}
}

/* Counts the ways to choose 6 of 13 ranks whose U is as small. */
TEST(p_is_that_of_listing_every_ordering)
{
	const double before[] = { 1, 2, 3, 5, 6, 9, 10 }, after[] = { 4, 7, 8, 11, 12, 13 };
	const int observed = 4 + 2 + 2;
	double as_small = 0, all = 0;
	for (unsigned chosen = 0; chosen < 1U << 13; chosen++) {
		int u = 0;
		if (__builtin_popcount(chosen) != 6)
			continue;
		for (int rank = 0; rank < 13; rank++)
			u += chosen >> rank & 1 ? 0
						: __builtin_popcount(chosen & ((1U << rank) - 1));
		all++;
		as_small += u <= observed;
	}
	assert_near(ratio_of(before, 7, after, 6).p, 2 * as_small / all, 1e-12);
}

/* Tables of U give 2 for five a side, so the interval runs from the 3rd ratio to the 23rd. */
TEST(the_estimate_and_interval_are_ranked_ratios)
{
	const double before[] = { 1.0, 1.1, 0.93, 1.04, 1.21 },
		     after[] = { 2.0, 1.7, 2.3, 2.11, 1.9 };
	scoped_numbers struct numbers all = { 0 };
	for (size_t i = 0; i < 25; i++)
		numbers_add(&all, after[i / 5] / before[i % 5]);
	numbers_sort(&all);
	struct ratio ratio = ratio_of(before, 5, after, 5);
	assert_near(ratio.estimate, all.items[12], 1e-9);
	assert_near(ratio.low, all.items[2], 1e-9);
	assert_near(ratio.high, all.items[22], 1e-9);
	assert_near(ratio.p, 2.0 / 252, 1e-12);
}

static enum change judge(const double *before, const double *after, size_t runs)
{
	struct ratio ratio = ratio_of(before, runs, after, runs);
	return ratio_classify(&ratio, DEFAULT_THRESHOLD);
}

TEST(few_runs_ties_and_missing_times_claim_nothing)
{
	const double quick[] = { 1, 1.01, 1.02, 1.03 }, slow[] = { 2, 2.1, 2.2, 2.3 };
	const double near[] = { 1.05, 1.06, 1.2, 1.07 }, same[] = { 1, 1, 1, 1 },
		     none[] = { 0, NAN };
	assert_int_equal(judge(quick, slow, 1), CHANGE_TOO_FEW);
	assert_int_equal(judge(quick, slow, 2), CHANGE_TOO_FEW);
	assert_int_equal(judge(quick, slow, 3), CHANGE_SLOWER);
	assert_int_equal(judge(slow, quick, 3), CHANGE_FASTER);
	assert_int_equal(judge(quick, near, 3), CHANGE_TOO_FEW);
	assert_int_equal(judge(quick, near, 4), CHANGE_SMALL);
	assert_int_equal(judge(same, same, 4), CHANGE_NONE);
	assert_int_equal(judge(quick, none, 2), CHANGE_UNKNOWN);
}

TEST(selection_finds_what_sorting_does)
{
	for (uint64_t seed = 0; seed < 500; seed++) {
		scoped_numbers struct numbers numbers = { 0 }, sorted = { 0 };
		uint64_t random = seed;
		size_t count = 1 + random_below(&random, 40), rank = random_below(&random, count);
		while (numbers.count < count) {
			double value = (double)random_below(&random, 1 + seed % 50);
			numbers_add(&numbers, value);
			numbers_add(&sorted, value);
		}
		numbers_sort(&sorted);
		assert_true(numbers_at_rank(&numbers, rank) == sorted.items[rank]);
		assert_true(numbers_median(&numbers) ==
			    (sorted.items[(count - 1) / 2] + sorted.items[count / 2]) / 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(selection_finds_what_sorting_does),
		cmocka_unit_test(equals_pass_and_a_fifth_slower_is_caught),
		cmocka_unit_test(the_interval_covers_the_truth_as_often_as_it_says),
		cmocka_unit_test(p_is_that_of_listing_every_ordering),
		cmocka_unit_test(the_estimate_and_interval_are_ranked_ratios),
		cmocka_unit_test(few_runs_ties_and_missing_times_claim_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
