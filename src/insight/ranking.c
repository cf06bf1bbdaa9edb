#include "insight/ranking.h"

#include "insight/ratio.h"

struct contest {
	const struct group *first, *second; /* The two fastest so far. */
	double first_s, second_s;
};

struct contests {		      /* Among the groups of one case. */
	struct contest by_measure[2]; /* Indexed by whether a phase is measured. */
};

static void enter(struct contest *contest, const struct group *group, double time_s)
{
	if (!contest->first || time_s < contest->first_s) {
		*contest = (struct contest){ group, contest->first, time_s, contest->first_s };
	} else if (!contest->second || time_s < contest->second_s) {
		contest->second = group;
		contest->second_s = time_s;
	}
}

static bool has_clear_winner(const struct contest *contest)
{
	scoped_numbers struct numbers first = { 0 }, second = { 0 };
	group_values(contest->first, FIGURE_TIME, &first);
	group_values(contest->second, FIGURE_TIME, &second);
	struct ratio ratio = ratio_between(&first, &second);
	enum change change = ratio_classify(&ratio, 0);
	return change == CHANGE_SLOWER ||
	       (change == CHANGE_TOO_FEW && ratio.estimate > RATIO_BEYOND_NOISE);
}

static struct rank rank_in(const struct contests *contests, const struct group *group)
{
	const struct contest *contest = &contests->by_measure[group->measures_phase];
	double time_s = group->counted ? group_median(group, FIGURE_TIME) : NAN;
	struct rank rank = { .ratio = NAN };
	if (!(time_s > 0))
		return rank;
	rank.is_set_apart = !group->measures_phase && contests->by_measure[true].first;
	if (contest->second) {
		rank.fastest = contest->first;
		rank.ratio = time_s / contest->first_s;
		rank.is_best = group == contest->first && has_clear_winner(contest);
	}
	return rank;
}

struct rank *ranking_of(const struct summary *summary)
{
	size_t count = summary->groups.count, cases = 0;
	struct rank *ranks = xcalloc(count + 1, sizeof *ranks);
	scoped_free struct contests *contests = xcalloc(count + 1, sizeof *contests);
	scoped_free struct contests **own = xcalloc(count + 1, sizeof(struct contests *));
	scoped_map struct map by_case = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct group *group = &summary->groups.items[i];
		const char *key[] = { group->suite, group->case_name }; /* They are interned. */
		struct map_entry *entry = map_put(&by_case, key, sizeof key);
		if (!entry->value)
			entry->value = &contests[cases++];
		own[i] = entry->value;
	}
	for (size_t i = 0; i < count; i++) {
		const struct group *group = &summary->groups.items[i];
		double time_s = group->counted ? group_median(group, FIGURE_TIME) : NAN;
		if (cases == count &&
		    group->suite) /* Lone commands have nothing to do with each other. */
			own[i] = &contests[count];
		if (time_s > 0)
			enter(&own[i]->by_measure[group->measures_phase], group, time_s);
	}
	for (size_t i = 0; i < count; i++)
		ranks[i] = rank_in(own[i], &summary->groups.items[i]);
	return ranks;
}
