#include "insight/comparison/gate.h"

#include "base/text.h"
#include "base/units.h"
#include "insight/comparison/comparison.h"

#define ROUNDING 1e-12

int gate_parse(const char *text, struct gate *gate, struct error *err)
{
	const char *equals = strchrnul(text, '=');
	scoped_free char *name = xstrndup(text, (size_t)(equals - text));
	scoped_free char *percent = *equals ? xstrndup(equals + 1, strcspn(equals + 1, "%")) : NULL;
	if (figure_parse(name, &gate->figure, err) < 0)
		return error_prefix(err, "--gate");
	if (!percent || !parse_number(percent, &gate->share) || gate->share < 0 ||
	    strlen(equals + 1) > strlen(percent) + strlen("%"))
		return error_input(err,
				   "the gate '%s' needs the allowed growth in percent, as in %s=10",
				   text, name);
	gate->share /= 100;
	return 0;
}

static void add_trouble(struct pair *pair, int side, bool fails, char *text)
{
	*array_push(&pair->troubles) =
		(struct trouble){ text, group_typical(pair->groups[side])->run_id, fails };
}

/* As with a budget, a figure that is missing or inexact must not turn the gate off. */
static bool can_check(const struct gate *gate, struct pair *pair)
{
	const struct figure *figure = &figure_table[gate->figure];
	for (int side = SIDE_B; side >= SIDE_A; side--) {
		const struct group *group = pair->groups[side];
		const char *why = !group->counted ? "has no run that finished"
				  : isnan(group_median(group, gate->figure)) ? "did not measure it"
				  : group_certainty(group, figure->basis) != CERTAINTY_EXACT
					  ? "has only an estimate"
					  : NULL;
		if (!why)
			continue;
		/* A case that is new, or that never runs here, has no baseline to be held to. */
		add_trouble(pair, side, pair->groups[SIDE_A]->counted,
			    xasprintf("the gate on %s could not be checked, because %s %s.",
				      figure->name, side_name(side), why));
		return false;
	}
	return true;
}

static enum change find_change(const struct gate *gate, const struct pair *pair, bool median_grew)
{
	scoped_numbers struct numbers before = { 0 }, after = { 0 };
	if (figure_table[gate->figure].is_count)
		return median_grew ? CHANGE_SLOWER : CHANGE_NONE;
	group_values(pair->groups[SIDE_A], gate->figure, &before);
	group_values(pair->groups[SIDE_B], gate->figure, &after);
	struct ratio ratio = ratio_between(&before, &after);
	enum change change = ratio_classify(&ratio, gate->share);
	/* A side that is all zeros has no ratio. */
	return change == CHANGE_UNKNOWN && median_grew ? CHANGE_SLOWER : change;
}

void gate_check(const struct gate *gate, struct pair *pair)
{
	if (!can_check(gate, pair))
		return;
	double before = group_median(pair->groups[SIDE_A], gate->figure);
	double after = group_median(pair->groups[SIDE_B], gate->figure);
	bool median_grew = after > before * (1 + gate->share + ROUNDING);
	enum change change = find_change(gate, pair, median_grew);
	if (change != CHANGE_SLOWER && !(change == CHANGE_TOO_FEW && median_grew))
		return;
	add_trouble(pair, SIDE_B, change == CHANGE_SLOWER,
		    xasprintf("%s grew from %s to %s, by more than the gate's %g%%%s.",
			      figure_table[gate->figure].name,
			      figure_format(gate->figure, before).text,
			      figure_format(gate->figure, after).text, 100 * gate->share,
			      change == CHANGE_SLOWER ? ""
						      : ", but there are too few runs to be sure"));
}
