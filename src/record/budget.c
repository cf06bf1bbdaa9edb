#include "record/budget.h"

#include "base/text.h"
#include "base/units.h"

static bool parse_limit(enum unit unit, const char *text, double *limit)
{
	int64_t bytes;
	if (unit == UNIT_SECONDS)
		return parse_duration(text, limit);
	if (unit != UNIT_BYTES)
		return parse_number(text, limit) && *limit >= 0;
	if (!parse_size(text, &bytes))
		return false;
	*limit = (double)bytes;
	return true;
}

static int find_figure(const char *name, struct budget *budget, struct error *err)
{
	if (figure_parse(name, &budget->id, err) == 0) {
		budget->figure = figure_table[budget->id];
		return 0;
	}
	budget->column = fields_find(result_fields, name);
	if (!budget->column || !field_is_numeric(budget->column))
		return error_prefix(err, "in a budget");
	budget->figure =
		(struct figure){ budget->column->name, .unit = UNIT_NUMBER, .is_count = true };
	return 0;
}

int budget_parse(const char *text, struct budget *budget, struct error *err)
{
	const char *equals = strchrnul(text, '=');
	scoped_free char *name = xstrndup(text, (size_t)(equals - text));
	*budget = (struct budget){ 0 };
	if (find_figure(name, budget, err) < 0)
		return -1;
	if (!*equals || !parse_limit(budget->figure.unit, equals + 1, &budget->limit))
		return error_input(
			err,
			"the budget '%s' needs a limit, as in requests=40, wall_s=250ms or peak_rss_bytes=1GB",
			text);
	return 0;
}

double budget_value(const struct budget *budget, const struct result *result)
{
	return budget->column ? field_number(budget->column, result)
			      : result_figure(result, budget->id);
}
