#include "report/comparison/pair_table.h"

#include <stdio.h>

#include "base/text.h"
#include "record/params.h"
#include "report/figure.h"
#include "report/labels.h"

#define LABEL_LEAST_WIDTH 20

static const struct {
	const char *words; /* NULL where the size of the change says it. */
	enum tone tone;
} changes[] = {
	[CHANGE_UNKNOWN] = { "no time to compare", TONE_DIM },
	[CHANGE_TOO_FEW] = { "too few runs to tell", TONE_WARN },
	[CHANGE_NONE] = { "no clear change", TONE_DIM },
	[CHANGE_SMALL] = { "within the threshold", TONE_PLAIN },
	[CHANGE_FASTER] = { NULL, TONE_GOOD },
	[CHANGE_SLOWER] = { NULL, TONE_BAD },
};

struct amount pair_factor(const struct pair *pair)
{
	struct amount out;
	double ratio = pair->time.estimate, factor = fmax(ratio, 1 / ratio);
	const char *word = ratio > 1 ? "slower" : "faster";
	if (factor < 1.5)
		snprintf(out.text, sizeof out.text, "%.0f%% %s", 100 * (factor - 1), word);
	else
		snprintf(out.text, sizeof out.text, "%.24s× %s", format_number(factor).text, word);
	return out;
}

enum tone pair_tone(const struct pair *pair)
{
	return changes[pair->change].tone;
}

char *pair_sentence(const struct pair *pair)
{
	if (pair->change < CHANGE_FASTER)
		return pair->explanation ? xstrdup(pair->explanation) : NULL;
	return xasprintf("%s: %s", pair_factor(pair).text,
			 pair->explanation ? pair->explanation
					   : "none of the measured figures explains the change.");
}

/* The pairs are named as the groups of one summary would be, by what tells them apart. */
void pair_labels(const struct comparison *comparison, struct strlist *names)
{
	scoped_summary struct summary summary = { 0 };
	scoped_labels struct labels labels = { 0 };
	array_each(pair, &comparison->pairs) {
		const struct group *a = pair->groups[SIDE_A];
		scoped_free char *params =
			comparison->pairs.count > 1
				? params_common(a->params, pair->groups[SIDE_B]->params)
				: xstrdup("{}");
		*array_push(&summary.groups) =
			(struct group){ a->suite, a->case_name,
					map_intern(&summary.strings, params), a->machine };
	}
	labels_init(&labels, &summary);
	array_each(group, &summary.groups)
		strlist_adopt(names, labels_group(&labels, group));
}

static struct amount format_ratio(double ratio)
{
	struct amount out = format_number(ratio);
	if (ratio >= 0.1 && ratio < 10)
		snprintf(out.text, sizeof out.text, "%.2f", ratio);
	return out;
}

static bool has_95_interval(const struct comparison *comparison)
{
	array_each(pair, &comparison->pairs)
		if (!isnan(pair->time.p) && pair->time.confidence >= 0.95)
			return true;
	return false;
}

static void add_ratio(struct table *table, const struct ratio *ratio, bool heading_says_95)
{
	table_cell(table, TONE_PLAIN, "%s", format_ratio(ratio->estimate).text);
	if (isnan(ratio->p)) {
		table_cell(table, TONE_DIM, "-");
		table_cell(table, TONE_DIM, "-");
		return;
	}
	table_cell(table, TONE_PLAIN, "%s–%s%s", format_ratio(ratio->low).text,
		   format_ratio(ratio->high).text,
		   heading_says_95 && ratio->confidence < 0.95 ? " (90%)" : "");
	if (ratio->p < 0.001)
		table_cell(table, TONE_PLAIN, "<0.001");
	else
		table_cell(table, TONE_PLAIN, "%.3f", ratio->p);
}

static void add_time(struct table *table, const struct group *group)
{
	if (group->counted)
		table_cell(table, TONE_PLAIN, "%s", figure_of_group(FIGURE_TIME, group).text);
	else
		table_cell(table, TONE_WARN, "%s", status_name(group_typical(group)->status));
}

void pair_table_times(struct table *table, const struct comparison *comparison,
		      const struct strlist *labels)
{
	table_column(table, "case", ALIGN_LEFT)->least_width = LABEL_LEAST_WIDTH;
	table_column(table, "A", ALIGN_RIGHT);
	table_column(table, "B", ALIGN_RIGHT);
	table_column(table, "B/A", ALIGN_RIGHT);
	bool says_95 = has_95_interval(comparison);
	table_column(table, says_95 ? "95% interval" : "90% interval", ALIGN_RIGHT)->spare = 1;
	table_column(table, "p", ALIGN_RIGHT)->spare = 2;
	table_column(table, "runs", ALIGN_RIGHT)->spare = 3;
	table_column(table, "change", ALIGN_LEFT);
	array_each(pair, &comparison->pairs) {
		const char *words = changes[pair->change].words;
		table_cell(table, TONE_PLAIN, "%s", labels->items[pair - comparison->pairs.items]);
		add_time(table, pair->groups[SIDE_A]);
		add_time(table, pair->groups[SIDE_B]);
		add_ratio(table, &pair->time, says_95);
		table_cell(table, TONE_PLAIN, "%zu, %zu", pair->groups[SIDE_A]->counted,
			   pair->groups[SIDE_B]->counted);
		table_cell(table, pair_tone(pair), "%s", words ? words : pair_factor(pair).text);
	}
}

void pair_table_figures(struct table *table, const struct comparison *comparison,
			const struct strlist *labels)
{
	struct figure_columns columns = { RANKS_OF_COMPARISON };
	array_each(pair, &comparison->pairs)
		for (int side = 0; side < SIDE_COUNT; side++)
			figure_columns_see_group(&columns, pair->groups[side]);
	if (figure_columns_from(&columns, 0) == FIGURE_COUNT)
		return;
	table_column(table, "case", ALIGN_LEFT)->least_width = LABEL_LEAST_WIDTH;
	figure_columns_each(figure, &columns)
		figure_add_column(table, figure);
	array_each(pair, &comparison->pairs) {
		table_cell(table, TONE_PLAIN, "%s", labels->items[pair - comparison->pairs.items]);
		figure_columns_each(figure, &columns) {
			struct amount before = figure_of_group(figure, pair->groups[SIDE_A]);
			struct amount after = figure_of_group(figure, pair->groups[SIDE_B]);
			if (text_equal(before.text, after.text))
				table_cell(table, TONE_DIM, "%s", after.text);
			else
				table_cell(table, TONE_PLAIN, "%s → %s", before.text, after.text);
		}
	}
}
