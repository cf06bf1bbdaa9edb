#include "insight/summary.h"

#include <string.h>

#include "base/text.h"

/* An outlier is this many spreads from the median, and also far enough to matter. */
#define OUTLIER_SPREADS 5
#define OUTLIER_SHARE 0.25
#define OUTLIER_LEAST_S 0.005
#define OUTLIER_LEAST_RUNS 3

#define MOST_REMARKS 32 /* More than netbench has names; an imported file may have any. */

_Static_assert(FIGURE_COUNT <= 32, "a sample has a bit for each figure");

bool result_counts(const struct result *result)
{
	return result->repeat != 0 && result->measured && result->mirror_fetches <= 0 &&
	       (result->status == STATUS_OK || result->status == STATUS_CRASHED);
}

double sample_value(const struct sample *sample, enum figure_id figure)
{
	uint32_t bit = UINT32_C(1) << figure;
	if (sample->kept & bit)
		return sample->values[__builtin_popcount(sample->kept & (bit - 1))];
	return sample->known & bit ? 0 : NAN;
}

static void keep_figures(struct sample *sample, const struct result *result)
{
	double values[FIGURE_COUNT];
	size_t count = 0;
	for (enum figure_id figure = 0; figure < FIGURE_COUNT; figure++) {
		double value = values[count] = result_figure(result, figure);
		bool keep = !isnan(value) && value != 0;
		sample->known |= (uint32_t)!isnan(value) << figure;
		sample->kept |= (uint32_t)keep << figure;
		count += keep;
	}
	if (count)
		sample->values =
			memcpy(xcalloc(count, sizeof *values), values, count * sizeof *values);
	for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
		sample->certainty[basis] = (uint8_t)result_certainty(result, basis);
}

static struct group *group_of(struct summary *summary, const struct result *result)
{
	const char *key[] = { result->suite, result->case_name, result->params, result->machine };
	for (size_t i = 0; i < ARRAY_LENGTH(key); i++)
		key[i] = map_intern(&summary->strings, key[i]);
	struct map_entry *entry = map_put(&summary->index, key, sizeof key);
	if (!entry->value) {
		*array_push(&summary->groups) = (struct group){ key[0], key[1], key[2], key[3],
								.measures_phase = result->measure };
		entry->value = (void *)summary->groups.count;
	}
	return &summary->groups.items[(size_t)entry->value - 1];
}

static void add_remark(struct summary *summary, struct group *group, const struct info *info,
		       int64_t run_id)
{
	const char *name = map_intern(&summary->strings, info->name);
	array_each(known, &group->remarks)
		if (known->name == name)
			return;
	if (group->remarks.count < MOST_REMARKS)
		*array_push(&group->remarks) =
			(struct remark){ name, map_intern(&summary->strings, info->value), run_id,
					 text_starts_with(name, REMARK_BUDGET) };
}

void summary_add(struct summary *summary, const struct result *result)
{

	struct group *group = group_of(summary, result);
	array_each(info, &result->info)
		if (info_is_remark(info))
			add_remark(summary, group, info, result->run_id);
	group->counted += result_counts(result);
	struct sample *sample = array_push(&group->samples);
	*sample = (struct sample){
		.run_id = result->run_id,
		.repeat = result->repeat,
		.status = result->status,
		.counts = result_counts(result),
		.expected = result->status < STATUS_OK && result->status != STATUS_SKIPPED &&
			    result_is_acceptable(result),
	};
	keep_figures(sample, result);
}

static int add_visited(void *summary, const struct result *result, struct error *err)
{
	(void)err;
	summary_add(summary, result);
	return 0;
}

int summary_load(struct summary *summary, struct db *db, const struct selection *selection,
		 struct error *err)
{
	return db_each_result(db, selection, FIGURES_ONLY, add_visited, summary, err);
}

void summary_free(struct summary *summary)
{
	array_each(group, &summary->groups) {
		array_each(sample, &group->samples)
			free(sample->values);
		array_free(&group->samples);
		array_free(&group->remarks);
	}
	array_free(&summary->groups);
	map_free(&summary->index);
	map_free(&summary->strings);
}

static bool is_used(const struct group *group, const struct sample *sample)
{
	return group->counted ? sample->counts : sample->status != STATUS_SKIPPED;
}

void group_values(const struct group *group, enum figure_id figure, struct numbers *values)
{
	array_each(sample, &group->samples)
		if (is_used(group, sample))
			numbers_add(values, sample_value(sample, figure));
}

double group_median(const struct group *group, enum figure_id figure)
{
	scoped_numbers struct numbers values = { 0 };
	group_values(group, figure, &values);
	return numbers_median(&values);
}

double group_spread(const struct group *group, enum figure_id figure)
{
	scoped_numbers struct numbers values = { 0 };
	group_values(group, figure, &values);
	return numbers_spread(&values);
}

enum certainty group_certainty(const struct group *group, enum basis basis)
{
	enum certainty worst = CERTAINTY_EXACT;
	array_each(sample, &group->samples)
		if (is_used(group, sample) && sample->certainty[basis] > worst)
			worst = sample->certainty[basis];
	return worst;
}

static double distance(const struct sample *sample, double median_s)
{
	return fabs(sample_value(sample, FIGURE_TIME) - median_s);
}

const struct sample *group_typical(const struct group *group)
{
	double median_s = group_median(group, FIGURE_TIME);
	const struct sample *best = NULL;
	array_each(sample, &group->samples)
		if (is_used(group, sample) &&
		    (!best || distance(sample, median_s) < distance(best, median_s)))
			best = sample;
	return best ? best : group->samples.items;
}

struct doubts group_doubts(const struct group *group)
{
	struct doubts doubts = { 0 };
	if (group->counted < OUTLIER_LEAST_RUNS)
		return doubts;
	double median_s = group_median(group, FIGURE_TIME);
	double limit_s = fmax(OUTLIER_SPREADS * group_spread(group, FIGURE_TIME),
			      fmax(OUTLIER_SHARE * median_s, OUTLIER_LEAST_S));
	array_each(sample, &group->samples) {
		if (!sample->counts || !(distance(sample, median_s) > limit_s))
			continue;
		if (sample == group->samples.items &&
		    sample_value(sample, FIGURE_TIME) > median_s) {
			doubts.slow_first = sample;
			continue;
		}
		doubts.outliers++;
		if (!doubts.farthest ||
		    distance(sample, median_s) > distance(doubts.farthest, median_s))
			doubts.farthest = sample;
	}
	return doubts;
}
