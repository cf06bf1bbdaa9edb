/* Each case has one standing, the first that fits it, so the counts add up to the cases. */
#include "report/comparison/headline.h"

#include "base/buffer.h"
#include "report/comparison/pair_table.h"

#define MORE_WORK "made more requests or moved more data"

enum standing { REGRESSED, LOOKS_SLOWER, DID_MORE, FASTER, UNJUDGED, STEADY, STANDINGS };

/* With enough runs, a ratio that the test does not confirm is mostly noise. */
static bool looks_slower(const struct pair *pair, double threshold)
{
	double limit = pair->change == CHANGE_TOO_FEW ? 1 + threshold : RATIO_BEYOND_NOISE;
	return pair->change <= CHANGE_NONE && pair->time.estimate > limit;
}

/* Of requests, reads, writes or their bytes. A few more may be a retry's. */
static bool does_more_work(const struct pair *pair, double threshold)
{
	/* Trading bytes for requests is how many a read gets quicker. */
	if (pair->change == CHANGE_UNKNOWN || pair->change == CHANGE_FASTER ||
	    pair->time.estimate < 1 / RATIO_BEYOND_NOISE)
		return false;
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
		const struct figure *figure = &figure_table[id];
		bool is_work =
			figure->is_count && figure->basis >= BASIS_HTTP && id != FIGURE_CONCURRENCY;
		if (is_work && group_median(pair->groups[SIDE_B], id) >
				       (1 + threshold) * group_median(pair->groups[SIDE_A], id))
			return true;
	}
	return false;
}

static enum standing standing_of(const struct pair *pair, double threshold)
{
	if (pair_has_regressed(pair))
		return REGRESSED;
	if (looks_slower(pair, threshold))
		return LOOKS_SLOWER;
	if (does_more_work(pair, threshold))
		return DID_MORE;
	if (pair->change == CHANGE_FASTER)
		return FASTER;
	return pair->change <= CHANGE_TOO_FEW ? UNJUDGED : STEADY;
}

static void describe_only_case(struct buffer *text, const struct pair *pair, double threshold)
{
	enum standing standing = standing_of(pair, threshold);
	const char *also = does_more_work(pair, threshold) ? " It also " MORE_WORK "." : "";
	if (pair->change == CHANGE_SLOWER)
		buffer_printf(text, " B regressed: it is %s.", pair_factor(pair).text);
	else if (standing == REGRESSED)
		buffer_add_text(text, " B regressed.");
	else if (standing == LOOKS_SLOWER)
		buffer_printf(text, " B looks %s, but more runs are needed to be sure.%s",
			      pair_factor(pair).text, also);
	else if (standing == DID_MORE)
		buffer_add_text(text, " B " MORE_WORK ".");
	else if (standing == FASTER)
		buffer_printf(text, " B is %s.", pair_factor(pair).text);
	else if (standing == STEADY)
		buffer_add_text(text, " B did not regress.");
	if (standing <= LOOKS_SLOWER)
		return;
	if (pair->change == CHANGE_TOO_FEW)
		buffer_add_text(text, " There are too few runs to tell whether the time changed.");
	else if (pair->change == CHANGE_UNKNOWN)
		buffer_add_text(text, " There are no times to compare.");
}

/* `slowest` is of the cases that look slower. */
static void describe_cases(struct buffer *text, size_t cases, const size_t counts[STANDINGS],
			   const struct pair *slowest)
{
	static const char *const words[STANDINGS] = {
		[REGRESSED] = "regressed",    [DID_MORE] = MORE_WORK,
		[FASTER] = "got faster",      [UNJUDGED] = "had too few finished runs to judge",
		[STEADY] = "did not regress",
	};
	size_t told = 0;
	buffer_printf(text, " Of %zu cases", cases);
	for (enum standing standing = 0; standing < STANDINGS; standing++) {
		size_t count = counts[standing];
		if (!count)
			continue;
		buffer_add_text(text, told && told + count == cases ? " and " : ", ");
		told += count;
		if (standing == LOOKS_SLOWER)
			buffer_printf(text, "%zu %s %s (more runs are needed to be sure)", count,
				      count == 1 ? "looks" : "look up to",
				      pair_factor(slowest).text);
		else if (standing == STEADY && count == cases)
			buffer_add_text(text, "none regressed");
		else
			buffer_printf(text, "%zu %s", count, words[standing]);
	}
	buffer_add_char(text, '.');
}

char *headline_text(const struct comparison *comparison, enum tone *tone)
{
	size_t counts[STANDINGS] = { 0 };
	const struct pair *slowest = NULL;
	bool has_trouble = false;
	array_each(pair, &comparison->pairs) {
		enum standing standing = standing_of(pair, comparison->threshold);
		counts[standing]++;
		has_trouble |= pair->troubles.count > 0;
		if (standing == LOOKS_SLOWER &&
		    (!slowest || pair->time.estimate > slowest->time.estimate))
			slowest = pair;
	}
	struct buffer text = { 0 };
	buffer_printf(&text, "A is %s and B is %s.", comparison->selectors[SIDE_A],
		      comparison->selectors[SIDE_B]);
	if (comparison->pairs.count == 1)
		describe_only_case(&text, comparison->pairs.items, comparison->threshold);
	else
		describe_cases(&text, comparison->pairs.count, counts, slowest);
	if (comparison->gates.count && !has_trouble)
		buffer_add_text(&text, comparison->gates.count > 1 ? " Every gate passed."
								   : " The gate passed.");
	size_t unpaired = comparison->unpaired[SIDE_A].count + comparison->unpaired[SIDE_B].count;
	if (unpaired)
		buffer_printf(&text, " %zu other case%s ran only in A or only in B.", unpaired,
			      plural((int64_t)unpaired));
	*tone = counts[REGRESSED]			   ? TONE_BAD
		: counts[LOOKS_SLOWER] || counts[DID_MORE] ? TONE_WARN
							   : TONE_BOLD;
	return buffer_take(&text);
}

const char *headline_advice(const struct comparison *comparison)
{
	array_each(pair, &comparison->pairs)
		if (pair->change == CHANGE_TOO_FEW)
			return "repeat each side with --repeat 5 or more. At least 4 runs on each side are needed to tell a change from noise.";
	return NULL;
}
