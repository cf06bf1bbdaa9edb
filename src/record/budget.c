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

/* People type what a table's heading says. */
static const char *column_behind(const char *heading)
{
	if (text_equal(heading, figure_table[FIGURE_MEMORY].heading))
		return figure_table[FIGURE_PEAK].name;
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++)
		if (text_equal(heading, figure_table[id].heading))
			return figure_table[id].name;
	return heading;
}

int budget_parse(const char *text, struct budget *budget, struct error *err)
{
	const char *equals = strchrnul(text, '=');
	scoped_free char *column = xstrndup(text, (size_t)(equals - text));
	budget->column = fields_find(result_fields, column);
	if (!budget->column || !field_is_numeric(budget->column)) {
		struct suggestion near = { .word = column_behind(column) };
		for (const struct field *field = result_fields; field->name; field++)
			if (field_is_numeric(field))
				suggestion_offer(&near, field->name);
		return error_input(
			err, "a budget needs a numeric column of 'results', not '%s'; %s", column,
			suggestion_hint(&near, "", "try requests, wall_s or peak_rss_bytes").text);
	}
	const struct figure *figure = figure_named(column);
	budget->figure = figure ? *figure
				: (struct figure){ budget->column->name, .unit = UNIT_NUMBER,
						   .is_count = true };
	if (!*equals || !parse_limit(budget->figure.unit, equals + 1, &budget->limit))
		return error_input(
			err,
			"the budget '%s' needs a limit, as in requests=40, wall_s=250ms or peak_rss_bytes=1GB",
			text);
	return 0;
}
