/* One parameter across the columns, with time and peak memory under each of its values. */
#include <stdio.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "record/params.h"
#include "report/overview.h"

#define LABEL_LEAST_WIDTH 44

struct pivot {
	struct strlist rows, columns;
	struct map cells; /* From "ROW\nCOLUMN" to its group. */
	struct map seen;
	double *fastest_s; /* By row. */
};

static void pivot_free(struct pivot *pivot)
{
	strlist_free(&pivot->rows);
	strlist_free(&pivot->columns);
	map_free(&pivot->cells);
	map_free(&pivot->seen);
	free(pivot->fastest_s);
}

static void add_once(struct pivot *pivot, struct strlist *list, const char *text)
{
	scoped_free char *key = xasprintf("%d%s", list == &pivot->rows, text);
	size_t count = pivot->seen.count;
	map_intern(&pivot->seen, key);
	if (pivot->seen.count > count)
		strlist_add(list, text);
}

/* Returns whether the group has the parameter. */
static bool add_group(struct pivot *pivot, const struct labels *labels, const struct group *group,
		      const char *param)
{
	scoped_free char *name = labels_case(labels, group);
	scoped_free char *params = labels_params(labels, group);
	scoped_free char *value = params_value(group->params, param);
	if (!value)
		value = params_value(params, param);
	scoped_free char *others = params_without(params, param);
	scoped_free char *row = params_case_label(name, others);
	scoped_free char *key = xasprintf("%s\n%s", row, value ? value : "-");
	add_once(pivot, &pivot->rows, row);
	add_once(pivot, &pivot->columns, value ? value : "-");
	map_put(&pivot->cells, key, strlen(key))->value = (void *)group;
	return value != NULL;
}

static const struct group *cell_at(const struct pivot *pivot, const char *row, size_t column)
{
	scoped_free char *key = xasprintf("%s\n%s", row, pivot->columns.items[column]);
	return map_get(&pivot->cells, key, strlen(key));
}

static void find_fastest(struct pivot *pivot)
{
	pivot->fastest_s = xcalloc(pivot->rows.count, sizeof *pivot->fastest_s);
	for (size_t row = 0; row < pivot->rows.count; row++) {
		double fastest_s = NAN;
		for (size_t column = 0; column < pivot->columns.count; column++) {
			const struct group *group = cell_at(pivot, pivot->rows.items[row], column);
			if (group && group->counted)
				fastest_s = fmin(fastest_s, group_median(group, FIGURE_TIME));
		}
		pivot->fastest_s[row] = fastest_s;
	}
}

static void add_cell(struct table *table, const struct group *group, double fastest_s)
{
	const struct sample *trouble = NULL;
	if (!group) {
		table_cell(table, TONE_DIM, "-");
		return;
	}
	array_each(sample, &group->samples)
		if (sample->status != STATUS_OK && (!trouble || sample->status < trouble->status))
			trouble = sample;
	enum tone tone = trouble ? status_tone(trouble->status, trouble->expected) : TONE_PLAIN;
	if (!group->counted) {
		table_cell(table, tone, "%s", status_name(trouble ? trouble->status : STATUS_OK));
		return;
	}
	double time_s = group_median(group, FIGURE_TIME);
	table_cell(table, !trouble && time_s == fastest_s ? TONE_GOOD : tone, "%s%s%s %7s",
		   trouble ? status_name(trouble->status) : "", trouble ? ": " : "",
		   format_seconds(time_s).text,
		   format_bytes(group_median(group, FIGURE_MEMORY)).text);
}

static void fill_table(struct table *table, const struct pivot *pivot, const char *param,
		       size_t first, size_t end)
{
	scoped_free char *heading = xasprintf("time and memory by %s", param);
	table_column(table, heading, ALIGN_LEFT)->least_width = LABEL_LEAST_WIDTH;
	for (size_t i = first; i < end; i++)
		table_column(table, pivot->columns.items[i], ALIGN_RIGHT)->least_width =
			LABEL_LEAST_WIDTH;
	array_each(row, &pivot->rows) {
		double fastest_s = pivot->fastest_s[row - pivot->rows.items];
		table_cell(table, TONE_PLAIN, "%s", *row);
		for (size_t i = first; i < end; i++)
			add_cell(table, cell_at(pivot, *row, i), fastest_s);
	}
}

/* Where the block of columns that starts at `first` must end to fit the page. */
static size_t block_end(const struct pivot *pivot, const char *param, size_t first)
{
	size_t end = first + 1;
	for (; end < pivot->columns.count; end++) {
		scoped_table struct table wider = { 0 };
		fill_table(&wider, pivot, param, first, end + 1);
		if (table_width(&wider) > terminal_columns(stdout))
			break;
	}
	return end;
}

static int no_such_param(const struct summary *summary, const char *param, struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	array_each(group, &summary->groups) {
		scoped_json cJSON *params = cJSON_Parse(group->params);
		const cJSON *value;
		cJSON_ArrayForEach(value, params)
			if (value->string && !strlist_has(&names, value->string))
				strlist_add(&names, value->string);
	}
	scoped_free char *listed = strlist_join(&names, ", ");
	return error_input(err, "these runs have no parameter '%s'; they have %s", param,
			   names.count ? listed : "none");
}

int overview_print_pivot(const struct labels *labels, const char *param, struct error *err)
{
	__attribute__((cleanup(pivot_free))) struct pivot pivot = { 0 };
	bool found = false;
	array_each(group, &labels->summary->groups)
		found |= add_group(&pivot, labels, group, param);
	if (!found)
		return no_such_param(labels->summary, param, err);
	find_fastest(&pivot);
	for (size_t first = 0, end; first < pivot.columns.count; first = end) {
		scoped_table struct table table = { 0 };
		end = block_end(&pivot, param, first);
		fill_table(&table, &pivot, param, first, end);
		if (first)
			putchar('\n');
		table_print(&table);
	}
	return 0;
}
