#include "base/buffer.h"
#include "base/text.h"
#include "insight/comparison/steps.h"
#include "insight/diagnose.h"
#include "record/params.h"

#define MOST_LISTED 6

static char *list_cases(const struct summary *summary)
{
	struct buffer list = { 0 };
	for (size_t i = 0; i < summary->groups.count && i < MOST_LISTED; i++) {
		const struct group *group = &summary->groups.items[i];
		scoped_free char *label = params_case_label(group->case_name, group->params);
		buffer_printf(&list, "%s%s", i ? ", " : "", label);
	}
	if (summary->groups.count > MOST_LISTED)
		buffer_printf(&list, " and %zu more", summary->groups.count - MOST_LISTED);
	return buffer_take(&list);
}

static int load_sides(struct comparison *comparison, struct db *db, struct error *err)
{
	const char *const *selectors = comparison->selectors;
	bool names_cases = true;
	for (int side = 0; side < SIDE_COUNT; side++) {
		scoped_selection struct selection selection = { 0 };
		if (db_select(db, selectors[side], &selection, err) < 0 ||
		    summary_load(&comparison->sides[side], db, &selection, err) < 0)
			return -1;
		names_cases &= selection.is_one_run || strstr(selectors[side], ":case=");
	}
	pair_groups(comparison, names_cases);
	if (comparison->pairs.count)
		return 0;
	const struct summary *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];
	scoped_free char *of_a = list_cases(a), *of_b = list_cases(b);
	scoped_free char *how = a->groups.count == 1 && b->groups.count == 1 && !names_cases
					? xasprintf("write %s:case=%s %s:case=%s",
						    selectors[SIDE_A], a->groups.items[0].case_name,
						    selectors[SIDE_B], b->groups.items[0].case_name)
					: xstrdup("narrow each with :case=NAME or :KEY=VALUE");
	return error_input(
		err,
		"'%s' and '%s' have no case in common: the first has %s; the second has %s; %s to compare them anyway",
		selectors[SIDE_A], selectors[SIDE_B], of_a, of_b, how);
}

static void compare_times(struct pair *pair, double threshold)
{
	scoped_numbers struct numbers before = { 0 }, after = { 0 };
	if (pair->groups[SIDE_A]->counted && pair->groups[SIDE_B]->counted) {
		group_values(pair->groups[SIDE_A], FIGURE_TIME, &before);
		group_values(pair->groups[SIDE_B], FIGURE_TIME, &after);
	}
	pair->time = ratio_between(&before, &after);
	pair->change = ratio_classify(&pair->time, threshold);
}

/* With too few runs to be sure of it, a large difference is still worth explaining. */
static int direction_of(const struct pair *pair, double threshold)
{
	double ratio = pair->time.estimate, limit = 1 + threshold;
	if (pair->change == CHANGE_NONE)
		return 0;
	return (ratio > limit) - (ratio < 1 / limit);
}

static void compare_findings(struct pair *pair, const struct result typical[SIDE_COUNT])
{
	if (!typical[SIDE_A].attribution || !typical[SIDE_B].attribution)
		return;
	for (int side = SIDE_B; side >= SIDE_A; side--)
		array_each(finding, &typical[side].findings) {
			if (finding_kind(finding) == FINDING_VERDICT ||
			    result_has_finding(&typical[!side], finding->rule))
				continue;
			scoped_free char *text = finding_text(finding);
			strlist_adopt(&pair->findings,
				      xasprintf("only in %s: %s", side_name(side), text));
		}
}

static int examine(struct comparison *comparison, struct db *db, struct pair *pair,
		   struct result typical[SIDE_COUNT], struct error *err)
{
	compare_times(pair, comparison->threshold);
	int direction = direction_of(pair, comparison->threshold);
	bool finished = pair->groups[SIDE_A]->counted && pair->groups[SIDE_B]->counted;
	bool explains = finished && (direction || counts_differ(pair));
	for (int side = 0; side < SIDE_COUNT; side++)
		if (db_load_result(db, group_typical(pair->groups[side])->run_id, WITHOUT_LEDGER,
				   &typical[side], err) < 0)
			return -1;
	if (explains) {
		if (explain_change(db, pair, typical, direction, err) < 0)
			return -1;
		compare_findings(pair, typical);
	}
	if (direction && find_divergence(db, pair, direction > 0 ? SIDE_B : SIDE_A, err) < 0)
		return -1;
	if (find_trouble(db, pair, typical, err) < 0)
		return -1;
	array_each(gate, &comparison->gates)
		gate_check(gate, pair);
	return find_differences(db, typical, &comparison->differences, err);
}

int comparison_load(struct comparison *comparison, struct db *db, struct error *err)
{
	int outcome = load_sides(comparison, db, err);
	for (size_t i = 0; outcome == 0 && i < comparison->pairs.count; i++) {
		struct result typical[SIDE_COUNT] = { 0 };
		outcome = examine(comparison, db, &comparison->pairs.items[i], typical, err);
		result_free(&typical[SIDE_A]);
		result_free(&typical[SIDE_B]);
	}
	return outcome;
}

void comparison_free(struct comparison *comparison)
{
	array_each(pair, &comparison->pairs) {
		array_each(trouble, &pair->troubles)
			free(trouble->text);
		array_free(&pair->troubles);
		free(pair->explanation);
		strlist_free(&pair->findings);
		strlist_free(&pair->stacks);
	}
	array_free(&comparison->pairs);
	array_free(&comparison->gates);
	for (int side = 0; side < SIDE_COUNT; side++) {
		summary_free(&comparison->sides[side]);
		array_free(&comparison->unpaired[side]);
	}
	strlist_free(&comparison->differences);
}

bool pair_has_regressed(const struct pair *pair)
{
	array_each(trouble, &pair->troubles)
		if (trouble->is_new)
			return true;
	return pair->change == CHANGE_SLOWER;
}
