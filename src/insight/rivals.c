#include "insight/rivals.h"

#include "base/text.h"
#include "base/units.h"
#include "insight/ratio.h"
#include "record/params.h"

#define THRESHOLD 0.1

static const struct {
	const char *suite;
	const char *param; /* They are compared at its largest value, if that is above 1. */
	struct {
		const char *case_name, *way;
	} sides[2];
} rivals = { "stream",
	     "processes",
	     { { "workers-one-file", "one file" },
	       { "workers-distinct-files", "distinct files" } } };

static bool is_side(const struct group *group, int side)
{
	return group->counted && text_equal(group->suite, rivals.suite) &&
	       text_equal(group->case_name, rivals.sides[side].case_name);
}

/* Returns the parameter's value, or 0 without a pair. */
static int64_t find_pair(const struct summary *summary, const struct group *pair[2])
{
	int64_t largest = 1, value;
	array_each(first, &summary->groups) {
		scoped_free char *text =
			is_side(first, 0) ? params_value(first->params, rivals.param) : NULL;
		if (!text || !parse_integer(text, &value) || value <= largest)
			continue;
		array_each(second, &summary->groups)
			if (is_side(second, 1) && text_equal(first->params, second->params) &&
			    text_equal(first->machine, second->machine)) {
				pair[0] = first;
				pair[1] = second;
				largest = value;
			}
	}
	return largest > 1 ? largest : 0;
}

char *rivals_sentence(const struct summary *summary)
{
	const struct group *pair[2] = { NULL, NULL };
	scoped_numbers struct numbers first = { 0 }, second = { 0 };
	int64_t value = find_pair(summary, pair);
	if (!pair[0])
		return NULL;
	group_values(pair[0], FIGURE_TIME, &first);
	group_values(pair[1], FIGURE_TIME, &second);
	struct ratio ratio = ratio_between(&first, &second);
	enum change change = ratio_classify(&ratio, THRESHOLD);
	double times_s[] = { numbers_median(&first), numbers_median(&second) };
	int best = times_s[1] < times_s[0];
	const char *better = rivals.sides[best].way, *worse = rivals.sides[!best].way;
	struct amount shorter = format_seconds(times_s[best]),
		      longer = format_seconds(times_s[!best]);
	if (change == CHANGE_NONE || change == CHANGE_SMALL)
		return xasprintf(
			"With %s %s, neither did clearly better here: %s took %s, and %s %s.",
			format_count(value).text, rivals.param, better, shorter.text, worse,
			longer.text);
	return xasprintf("With %s %s, %s did better here than %s: %s against %s.%s",
			 format_count(value).text, rivals.param, better, worse, shorter.text,
			 longer.text,
			 change == CHANGE_TOO_FEW
				 ? " There are too few runs to rule out chance; add --repeat 5."
				 : "");
}
