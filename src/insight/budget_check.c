#include "insight/budget_check.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

static bool is_estimate(const char *column, const struct result *result)
{
	bool from_http = text_equal(column, "requests") || text_starts_with(column, "body_") ||
			 text_equal(column, "in_flight_s") || text_equal(column, "max_concurrency");
	bool from_packets = text_starts_with(column, "packets_") ||
			    text_starts_with(column, "wire_") || text_equal(column, "connections");
	return (from_http && result->requests_exact != 1) ||
	       (from_packets && result->dropped_packets > 0);
}

void budget_check_add(struct budget_check *check, const struct result *result)
{
	if (result->status == STATUS_SKIPPED || result->status <= STATUS_INTERRUPTED ||
	    !result->repeat)
		return;
	double value = field_number(check->budget.column, result);
	if (isnan(value) || is_estimate(check->budget.column->name, result)) {
		check->doubt = !isnan(value) ? "only an estimate"
			       : result->attribution
				       ? "NULL"
				       : "NULL ('sudo netbench track' counts traffic)";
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
static struct amount spell(const char *column, double value)
{
	struct amount out;
	if (strstr(column, "bytes") && value >= 1000)
		snprintf(out.text, sizeof out.text, "%.0f (%s)", value, format_bytes(value).text);
	else if (text_ends_with(column, "_s"))
		snprintf(out.text, sizeof out.text, "%.6g s", value);
	else
		snprintf(out.text, sizeof out.text, "%.15g", value);
	return out;
}

char *budget_check_finish(struct budget_check *check, int64_t *run_id)
{
	scoped_numbers struct numbers values = check->values;
	check->values = (struct numbers){ 0 };
	const char *column = check->budget.column->name;
	struct amount limit = spell(column, check->budget.limit);
	bool by_median = text_ends_with(column, "_s") || text_equal(column, "peak_rss_bytes");
	double median = numbers_median(&values);
	*run_id = check->worst_run_id;
	if (by_median && median > check->budget.limit)
		return xasprintf("the median %s is %s, over the limit of %s", column,
				 spell(column, median).text, limit.text);
	if (!by_median && values.count && check->worst > check->budget.limit)
		return xasprintf("%s is %s, over the limit of %s", column,
				 spell(column, check->worst).text, limit.text);
	*run_id = check->doubtful_run_id;
	if (check->doubt)
		return xasprintf("%s is %s, so it cannot pass the limit of %s", column,
				 check->doubt, limit.text);
	return NULL;
}
