#include "insight/budget_check.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

static const char *why_unknown(const struct figure *figure, const struct result *result)
{
	if (figure->basis == BASIS_KERNEL)
		return "NULL";
	if (!result->attribution)
		return "unknown ('netbench track' counts requests and file reads)";
	if (figure->basis == BASIS_PACKETS && text_equal(result->attribution, "probe"))
		return "unknown ('sudo netbench track' counts packets)";
	return "NULL";
}

void budget_check_add(struct budget_check *check, const struct result *result)
{
	const struct figure *figure = &check->budget.figure;
	if (result->status <= STATUS_INTERRUPTED || !result->repeat)
		return;
	if (result->status == STATUS_SKIPPED) {
		check->skipped_run_id = result->run_id;
		return;
	}
	if (result->mirror_fetches > 0 && !figure->is_count) {
		check->fetching_run_id = result->run_id;
		return;
	}
	double value = budget_value(&check->budget, result);
	if (isnan(value) || result_certainty(result, figure->basis) != CERTAINTY_EXACT) {
		check->doubt = isnan(value) ? why_unknown(figure, result) : "only an estimate";
		check->doubtful_run_id = result->run_id;
		return;
	}
	if (!check->values.count || value > check->worst) {
		check->worst = value;
		check->worst_run_id = result->run_id;
	}
	numbers_add(&check->values, value);
}

/* Barely rounded, or a value just over its limit would look equal to it. */
static struct amount spell(enum unit unit, double value)
{
	struct amount out;
	if (unit == UNIT_BYTES && value >= 1000)
		snprintf(out.text, sizeof out.text, "%.0f (%s)", value, format_bytes(value).text);
	else if (unit == UNIT_SECONDS)
		snprintf(out.text, sizeof out.text, "%.6g s", value);
	else
		snprintf(out.text, sizeof out.text, "%.15g", value);
	return out;
}

char *budget_check_finish(struct budget_check *check, int64_t *run_id)
{
	scoped_numbers struct numbers values = check->values;
	check->values = (struct numbers){ 0 };
	const char *column = check->budget.figure.name;
	enum unit unit = check->budget.figure.unit;
	struct amount limit = spell(unit, check->budget.limit);
	bool by_median = !check->budget.figure.is_count;
	double median = numbers_median(&values);
	*run_id = check->worst_run_id;
	if (by_median && median > check->budget.limit)
		return xasprintf("the median %s is %s, over the limit of %s", column,
				 spell(unit, median).text, limit.text);
	if (!by_median && values.count && check->worst > check->budget.limit)
		return xasprintf("%s is %s, over the limit of %s", column,
				 spell(unit, check->worst).text, limit.text);
	*run_id = check->doubtful_run_id;
	if (check->doubt)
		return xasprintf("%s is %s, so it cannot be shown to be within the limit of %s",
				 column, check->doubt, limit.text);
	*run_id = check->fetching_run_id;
	if (!values.count && check->fetching_run_id)
		return xasprintf(
			"every run had to fetch data into the mirror, so %s was not checked against the limit of %s; run it again",
			column, limit.text);
	*run_id = check->skipped_run_id;
	if (!values.count && check->skipped_run_id)
		return xasprintf(
			"every run was skipped, so %s was not checked against the limit of %s",
			column, limit.text);
	return NULL;
}
