/* One parameter across the columns, with a few figures under each of its values. */
#include <stdio.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "record/params.h"
#include "report/figure.h"
#include "report/overview.h"

#define LABEL_LEAST_WIDTH 44

struct pivot {
	const struct pivot_choice *choice;
	struct strlist rows, columns;
	struct map cells; /* From "ROW\nCOLUMN" to its group. */
	struct map seen;
	double *least; /* By row. */
};

int pivot_choose(struct pivot_choice *choice, const char *param, const struct strlist *figures,
		 struct error *err)
{
	*choice = (struct pivot_choice){ param, { FIGURE_TIME, FIGURE_MEMORY }, 2 };
	if (!figures->count)
		return 0;
	if (!param)
		return error_input(err, "--figure chooses what --pivot shows; add --pivot PARAM");
	if (figures->count > ARRAY_LENGTH(choice->figures))
		return error_input(err, "a cell has room for %zu figures; give fewer",
				   ARRAY_LENGTH(choice->figures));
	for (choice->figure_count = 0; choice->figure_count < figures->count;
	     choice->figure_count++)
		if (figure_parse(figures->items[choice->figure_count],
				 &choice->figures[choice->figure_count], err) < 0)
			return -1;
	return 0;
}

static void pivot_free(struct pivot *pivot)
{
	strlist_free(&pivot->rows);
	strlist_free(&pivot->columns);
	map_free(&pivot->cells);
	map_free(&pivot->seen);
	free(pivot->least);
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

static void find_least(struct pivot *pivot)
{
	pivot->least = xcalloc(pivot->rows.count, sizeof *pivot->least);
	for (size_t row = 0; row < pivot->rows.count; row++) {
		double least = NAN;
		for (size_t column = 0; column < pivot->columns.count; column++) {
			const struct group *group = cell_at(pivot, pivot->rows.items[row], column);
			if (group && group->counted)
				least = fmin(least, group_median(group, pivot->choice->figures[0]));
		}
		pivot->least[row] = least;
	}
}

static void add_cell(struct table *table, const struct pivot_choice *choice,
		     const struct group *group, double least)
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
	scoped_buffer struct buffer text = { 0 };
	if (trouble)
		buffer_printf(&text, "%s: ", status_name(trouble->status));
	for (size_t i = 0; i < choice->figure_count; i++)
		buffer_printf(&text, i ? " %7s" : "%s",
			      figure_of_group(choice->figures[i], group).text);
	bool is_best = !trouble && group_median(group, choice->figures[0]) == least;
	table_cell(table, is_best ? TONE_GOOD : tone, "%s", buffer_text(&text));
}

static void fill_table(struct table *table, const struct pivot *pivot, size_t first, size_t end)
{
	const struct pivot_choice *choice = pivot->choice;
	scoped_buffer struct buffer heading = { 0 };
	for (size_t i = 0; i < choice->figure_count; i++)
		buffer_printf(&heading, "%s%s",
			      !i			     ? ""
			      : i + 1 < choice->figure_count ? ", "
							     : " and ",
			      figure_table[choice->figures[i]].heading);
	buffer_printf(&heading, " by %s", choice->param);
	table_column(table, heading.data, ALIGN_LEFT)->least_width = LABEL_LEAST_WIDTH;
	for (size_t i = first; i < end; i++)
		table_column(table, pivot->columns.items[i], ALIGN_RIGHT)->least_width =
			LABEL_LEAST_WIDTH;
	array_each(row, &pivot->rows) {
		double least = pivot->least[row - pivot->rows.items];
		table_cell(table, TONE_PLAIN, "%s", *row);
		for (size_t i = first; i < end; i++)
			add_cell(table, choice, cell_at(pivot, *row, i), least);
	}
}

/* Where the block of columns that starts at `first` must end to fit the page. */
static size_t block_end(const struct pivot *pivot, size_t first)
{
	size_t end = first + 1;
	for (; end < pivot->columns.count; end++) {
		scoped_table struct table wider = { 0 };
		fill_table(&wider, pivot, first, end + 1);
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

int overview_print_pivot(const struct labels *labels, const struct pivot_choice *choice,
			 struct error *err)
{
	const char *param = choice->param;
	__attribute__((cleanup(pivot_free))) struct pivot pivot = { choice };
	bool found = false;
	array_each(group, &labels->summary->groups)
		found |= add_group(&pivot, labels, group, param);
	if (!found)
		return no_such_param(labels->summary, param, err);
	find_least(&pivot);
	for (size_t first = 0, end; first < pivot.columns.count; first = end) {
		scoped_table struct table table = { 0 };
		end = block_end(&pivot, first);
		fill_table(&table, &pivot, first, end);
		if (first)
			putchar('\n');
		table_print(&table);
	}
	return 0;
}
