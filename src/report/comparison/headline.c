#include "report/comparison/headline.h"

#include "base/buffer.h"
#include "report/comparison/pair_table.h"

struct outcomes { /* How many pairs have each; one may have several. */
	size_t troubled, regressed, seem_slower, did_more, faster, unsure;
	const struct pair *slowest; /* Of those that seem slower. */
};

/* Of requests, reads, writes or their bytes. A few more may be a retry's. */
static bool does_more_work(const struct pair *pair, double threshold)
{
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
		const struct figure *figure = &figure_table[id];
		bool is_work =
			figure->is_count && figure->basis >= BASIS_HTTP && id != FIGURE_CONCURRENCY;
		if (is_work && pair->change != CHANGE_UNKNOWN &&
		    group_median(pair->groups[SIDE_B], id) >
			    (1 + threshold) * group_median(pair->groups[SIDE_A], id))
			return true;
	}
	return false;
}

static struct outcomes count_outcomes(const struct comparison *comparison)
{
	struct outcomes count = { 0 };
	array_each(pair, &comparison->pairs) {
		count.troubled += pair->troubles.count > 0;
		if (pair_has_regressed(pair)) {
			count.regressed++;
			continue;
		}
		/* With enough runs, a ratio that the test does not confirm is mostly noise. */
		double limit = pair->change == CHANGE_TOO_FEW ? 1 + comparison->threshold
							      : RATIO_BEYOND_NOISE;
		bool seems_slower = pair->change <= CHANGE_NONE && pair->time.estimate > limit;
		if (seems_slower &&
		    (!count.slowest || pair->time.estimate > count.slowest->time.estimate))
			count.slowest = pair;
		count.seem_slower += seems_slower;
		/* Trading bytes for requests is how many a read gets quicker. */
		bool seems_faster = pair->change == CHANGE_FASTER ||
				    pair->time.estimate < 1 / RATIO_BEYOND_NOISE;
		count.did_more += !seems_faster && does_more_work(pair, comparison->threshold);
		count.faster += pair->change == CHANGE_FASTER;
		count.unsure += pair->change <= CHANGE_TOO_FEW && !seems_slower;
	}
	return count;
}

char *headline_text(const struct comparison *comparison, enum tone *tone)
{
	struct outcomes count = count_outcomes(comparison);
	size_t unpaired = comparison->unpaired[SIDE_A].count + comparison->unpaired[SIDE_B].count;
	scoped_strlist struct strlist parts = { 0 };
	if (count.regressed)
		strlist_adopt(&parts, xasprintf("%zu regressed", count.regressed));
	if (count.slowest)
		strlist_adopt(&parts,
			      xasprintf("%zu look%s %s%s, which more runs must confirm",
					count.seem_slower, count.seem_slower == 1 ? "s" : "",
					count.seem_slower == 1 ? "" : "up to ",
					pair_factor(count.slowest).text));
	if (count.did_more)
		strlist_adopt(&parts, xasprintf("%zu made more requests or moved more data",
						count.did_more));
	bool has_warning = parts.count;
	if (!has_warning && count.unsure < comparison->pairs.count)
		strlist_add(&parts, count.unsure ? "no regression was found" : "none regressed");
	if (count.faster)
		strlist_adopt(&parts, xasprintf("%zu got faster", count.faster));
	if (count.unsure)
		strlist_adopt(&parts, xasprintf("%zu could not be judged by time", count.unsure));
	scoped_free char *outcome = strlist_join(&parts, "; ");
	struct buffer title = { 0 };
	buffer_printf(&title, "A is %s and B is %s. Of %zu case%s, %s.",
		      comparison->selectors[SIDE_A], comparison->selectors[SIDE_B],
		      comparison->pairs.count, plural((int64_t)comparison->pairs.count), outcome);
	if (comparison->gates.count && !count.troubled)
		buffer_add_text(&title, comparison->gates.count > 1 ? " Every gate passed."
								    : " The gate passed.");
	if (unpaired)
		buffer_printf(&title, " %zu more ran only in A or only in B.", unpaired);
	*tone = count.regressed ? TONE_BAD : has_warning ? TONE_WARN : TONE_BOLD;
	return buffer_take(&title);
}
