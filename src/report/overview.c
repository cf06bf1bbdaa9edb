#include "report/overview.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "insight/ranking.h"
#include "insight/rivals.h"
#include "record/params.h"
#include "report/figure.h"
#include "report/notes.h"

/* With longer labels than this, each case gets its own table and each parameter a column. */
#define LABEL_COLUMNS 30
#define NOTABLE_AMPLIFICATION 1.5

struct row {
	const struct group *group, *first_of_case;
	double time_s;
	struct rank rank;
};

struct rows {
	struct row *items;
	size_t count;
	struct figure_columns columns;
	bool amplified;
};

static int by_case(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	if (left->first_of_case != right->first_of_case)
		return left->first_of_case < right->first_of_case ? -1 : 1;
	return (left->group > right->group) - (left->group < right->group);
}

/* Groups come in the order first run, which a shard or a resumed batch may have mixed. */
static void gather_rows(const struct summary *summary, struct rows *rows)
{
	scoped_map struct map firsts = { 0 };
	scoped_free struct rank *ranks = ranking_of(summary);
	rows->items = xcalloc(summary->groups.count, sizeof *rows->items);
	array_each(group, &summary->groups) {
		const char *key[] = { group->suite, group->case_name };
		struct map_entry *first = map_put(&firsts, key, sizeof key);
		if (!first->value)
			first->value = group;
		rows->items[rows->count++] =
			(struct row){ group, first->value,
				      .rank = ranks[group - summary->groups.items] };
	}
	array_sort(rows, by_case);
}

static double amplification_of(const struct group *group)
{
	double bytes = fmax(group_median(group, FIGURE_BODY_BYTES_DOWN), 0) +
		       fmax(group_median(group, FIGURE_FILE_BYTES_READ), 0);
	return bytes > 0 ? bytes / group_median(group, FIGURE_USEFUL_BYTES) : NAN;
}

static void choose_columns(struct rows *rows)
{
	array_each(row, rows) {
		row->time_s = group_median(row->group, FIGURE_TIME);
		figure_columns_see_group(&rows->columns, row->group);
		rows->amplified |= amplification_of(row->group) > NOTABLE_AMPLIFICATION;
	}
}

static size_t case_end(const struct rows *rows, size_t first)
{
	size_t end = first + 1;
	while (end < rows->count &&
	       rows->items[end].first_of_case == rows->items[first].first_of_case)
		end++;
	return end;
}

static void add_figure_columns(struct table *table, const struct rows *rows)
{
	table_column(table, "time", ALIGN_RIGHT);
	struct table_column *spread = table_column(table, "", ALIGN_LEFT);
	spread->spare = 2;
	spread->hugs = true;
	table_column(table, "ratio", ALIGN_RIGHT)->spare = 5;
	figure_columns_each(figure, &rows->columns) {
		if (figure ==
		    FIGURE_MEMORY) /* It stays last, after the columns on what was wanted. */
			continue;
		struct table_column *column = figure_add_column(table, figure);
		bool told_by_fetched =
			figure == FIGURE_BYTES_DOWN || figure == FIGURE_BODY_BYTES_DOWN;
		if (rows->amplified && told_by_fetched)
			column->spare = 9;
	}
	table_column(table, "rate", ALIGN_RIGHT)->spare = rows->amplified ? 4 : 11;
	table_column(table, "fetched", ALIGN_RIGHT)->spare = 3;
	figure_add_column(table, FIGURE_MEMORY);
	table_column(table, "runs", ALIGN_LEFT);
}

static void add_amount(struct table *table, enum tone tone, const char *before,
		       struct amount amount, const char *after)
{
	bool unknown = text_equal(amount.text, "-");
	table_cell(table, tone, "%s%s%s", unknown ? "" : before, amount.text, unknown ? "" : after);
}

static void add_time_cells(struct table *table, enum tone tone, const struct row *row)
{
	bool counted = row->group->counted;
	double time_s = row->time_s, ratio = row->rank.ratio;
	double spread_s = counted ? group_spread(row->group, FIGURE_TIME) : NAN;
	struct amount time = format_seconds_spread(time_s, spread_s);
	char *spread = strstr(time.text, " ±");
	if (spread)
		*spread++ = '\0';
	add_amount(table, tone, counted ? "" : "(", time, counted ? "" : ")");
	table_cell(table, TONE_DIM, "%s", text_or_empty(spread));
	if (row->rank.is_best)
		table_cell(table, TONE_GOOD, "best");
	else
		table_cell(table, tone, "%s", isnan(ratio) ? "" : figure_ratio(ratio).text);
}

static void add_figure_cells(struct table *table, const struct row *row, const struct rows *rows)
{
	const struct group *group = row->group;
	enum tone tone = group->counted ? TONE_PLAIN : TONE_DIM;
	bool exact = group_certainty(group, BASIS_HTTP) == CERTAINTY_EXACT &&
		     group_certainty(group, BASIS_FILES) == CERTAINTY_EXACT;
	add_time_cells(table, tone, row);
	figure_columns_each(figure, &rows->columns)
		if (figure != FIGURE_MEMORY)
			table_cell(table, tone, "%s", figure_of_group(figure, group).text);
	double useful = group->counted ? group_median(group, FIGURE_USEFUL_BYTES) : NAN;
	add_amount(table, tone, "", format_bytes(useful / row->time_s), "/s");
	add_amount(table, tone, exact ? "" : "~",
		   format_number(rows->amplified && group->counted ? amplification_of(group) : NAN),
		   "×");
	table_cell(table, tone, "%s", figure_of_group(FIGURE_MEMORY, group).text);
	scoped_free char *statuses = group_statuses_text(row->group, &tone);
	table_cell(table, tone, "%s", statuses);
}

static void print_with_labels(const struct labels *labels, const struct rows *rows,
			      bool with_params)
{
	scoped_table struct table table = { 0 };
	table_column(&table, "case", ALIGN_LEFT)->least_width = LABEL_COLUMNS;
	add_figure_columns(&table, rows);
	array_each(row, rows) {
		scoped_free char *label = with_params ? labels_group(labels, row->group)
						      : labels_case(labels, row->group);
		table_cell(&table, TONE_PLAIN, "%s", label);
		add_figure_cells(&table, row, rows);
	}
	table_print(&table);
}

/* Adds the keys of `params` that `other` lacks, or has with another value. */
static void add_differing(struct strlist *keys, const char *params, const char *other)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	for (const cJSON *value = object->child; value && value->string; value = value->next) {
		scoped_free char *text = json_as_text(value);
		scoped_free char *other_text = params_value(other, value->string);
		if (!text_equal(text, other_text) && !strlist_has(keys, value->string))
			strlist_add(keys, value->string);
	}
}

/* Sorts one case's parameters into those that vary between its rows and those that do not. */
static void split_params(const struct labels *labels, const struct rows *rows,
			 struct strlist *varying, struct buffer *fixed)
{
	scoped_free char *first = labels_params(labels, rows->items[0].group);
	array_each(row, rows) {
		scoped_free char *params = labels_params(labels, row->group);
		add_differing(varying, params, first);
		add_differing(varying, first, params);
	}
	scoped_json cJSON *object = cJSON_Parse(first);
	for (const cJSON *value = object->child; value && value->string; value = value->next) {
		scoped_free char *text = json_as_text(value);
		if (!strlist_has(varying, value->string))
			buffer_printf(fixed, "%s=%s ", value->string, text);
	}
}

static void print_one_case(const struct labels *labels, const struct rows *rows)
{
	scoped_table struct table table = { .indent = 2 };
	scoped_strlist struct strlist varying = { 0 };
	scoped_buffer struct buffer fixed = { 0 };
	scoped_free char *name = labels_case(labels, rows->items[0].group);
	split_params(labels, rows, &varying, &fixed);
	print_paragraph(TONE_BOLD, name, "%s", buffer_text(&fixed));
	array_each(key, &varying)
		table_column(&table, *key, ALIGN_LEFT)->least_width = LABEL_COLUMNS;
	add_figure_columns(&table, rows);
	array_each(row, rows) {
		scoped_free char *params = labels_params(labels, row->group);
		array_each(key, &varying) {
			scoped_free char *value = params_value(params, *key);
			table_cell(&table, TONE_PLAIN, "%s", value ? value : "-");
		}
		add_figure_cells(&table, row, rows);
	}
	table_print(&table);
}

static void print_tables(const struct labels *labels)
{
	struct rows rows = { .columns = { RANKS_OF_OVERVIEW } };
	bool labels_fit = true;
	gather_rows(labels->summary, &rows);
	choose_columns(&rows);
	array_each(row, &rows) {
		scoped_free char *label = labels_group(labels, row->group);
		labels_fit &= text_width(label) <= LABEL_COLUMNS;
	}
	if (labels_fit)
		print_with_labels(labels, &rows, true);
	for (size_t first = 0, end; !labels_fit && first < rows.count; first = end) {
		end = case_end(&rows, first);
		bool lone = end == first + 1;
		/* Neighbouring cases of one row each share a table: their names tell them apart. */
		while (lone && end < rows.count && case_end(&rows, end) == end + 1)
			end++;
		struct rows part = { rows.items + first, end - first, rows.columns,
				     rows.amplified };
		if (first)
			putchar('\n');
		if (lone && part.count > 1)
			print_with_labels(labels, &part, false);
		else
			print_one_case(labels, &part);
	}
	free(rows.items);
}

int overview_print(struct db *db, const struct selection *selection,
		   const struct pivot_choice *pivot, struct error *err)
{
	scoped_summary struct summary summary = { 0 };
	scoped_labels struct labels labels = { 0 };
	if (summary_load(&summary, db, selection, err) < 0)
		return -1;
	if (!summary.groups.count)
		return 0;
	labels_init(&labels, &summary);
	if (!pivot)
		print_tables(&labels);
	else if (overview_print_pivot(&labels, pivot, err) < 0)
		return -1;
	scoped_free char *shared = labels_shared(&labels);
	if (shared)
		print_paragraph(TONE_DIM, NULL, "All with %s.", shared);
	if (notes_print(db, &labels, NOTES_FOR_TERMINAL, err) < 0)
		return -1;
	scoped_free char *conclusion = rivals_sentence(&summary);
	if (conclusion) {
		putchar('\n');
		print_paragraph(TONE_PLAIN, NULL, "%s", conclusion);
	}
	return 0;
}
