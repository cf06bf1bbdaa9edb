#include "record/budget.h"

#include "base/text.h"
#include "base/units.h"

static bool parse_limit(const char *column, const char *text, double *limit)
{
	int64_t bytes;
	if (text_ends_with(column, "_s"))
		return parse_duration(text, limit);
	if (!strstr(column, "bytes"))
		return parse_number(text, limit) && *limit >= 0;
	if (!parse_size(text, &bytes))
		return false;
	*limit = (double)bytes;
	return true;
}

/* People type what a table's heading says. */
static const char *column_behind(const char *heading)
{
	static const char *const columns[][2] = { { "time", "wall_s" },
						  { "down", "wire_bytes_down" },
						  { "up", "wire_bytes_up" },
						  { "memory", "peak_rss_bytes" },
						  { "at once", "max_concurrency" } };
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		if (text_equal(heading, columns[i][0]))
			return columns[i][1];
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
	if (!*equals || !parse_limit(column, equals + 1, &budget->limit))
		return error_input(
			err,
			"the budget '%s' needs a limit, as in requests=40, wall_s=250ms or peak_rss_bytes=1GB",
			text);
	return 0;
}
