#include "report/overview.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "record/params.h"
#include "report/figure.h"

/* With longer labels than this, each case gets its own table and each parameter a column. */
#define LABEL_COLUMNS 30
#define NOTABLE_AMPLIFICATION 1.5

static const enum quantity traffic[] = { QUANTITY_REQUESTS, QUANTITY_BYTES_DOWN, QUANTITY_IN_FLIGHT,
					 QUANTITY_CONCURRENCY };

struct row {
	const struct group *group, *first_of_case;
	double medians[QUANTITY_COUNT];
	double fastest_s; /* Of the rows it is compared with; NAN if there is no other. */
};

struct rows {
	struct row *items;
	size_t count;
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
	rows->items = xcalloc(summary->groups.count, sizeof *rows->items);
	array_each(group, &summary->groups) {
		const char *key[] = { group->suite, group->case_name };
		struct map_entry *first = map_put(&firsts, key, sizeof key);
		if (!first->value)
			first->value = group;
		rows->items[rows->count++] = (struct row){ group, first->value };
	}
	array_sort(rows, by_case);
}

static void find_medians(struct rows *rows)
{
	bool has_traffic = false;
	array_each(row, rows) {
		for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
			row->medians[quantity] = group_median(row->group, quantity);
		has_traffic |= row->medians[QUANTITY_BYTES_DOWN] > 0 ||
			       row->medians[QUANTITY_REQUESTS] > 0;
		rows->amplified |= row->medians[QUANTITY_BODY_BYTES_DOWN] >
				   NOTABLE_AMPLIFICATION * row->medians[QUANTITY_USEFUL_BYTES];
	}
	/* Four columns of zeros say nothing in a table of local reads; a lone zero does. */
	array_each(row, rows)
		for (size_t i = 0; !has_traffic && rows->count > 1 && i < ARRAY_LENGTH(traffic);
		     i++)
			row->medians[traffic[i]] = NAN;
}

static size_t case_end(const struct rows *rows, size_t first)
{
	size_t end = first + 1;
	while (end < rows->count &&
	       rows->items[end].first_of_case == rows->items[first].first_of_case)
		end++;
	return end;
}

static void compare_rows(struct row *rows, size_t count)
{
	double fastest_s = NAN;
	size_t rivals = 0;
	for (size_t i = 0; i < count; i++)
		if (rows[i].group->counted && rows[i].medians[QUANTITY_TIME] > 0) {
			fastest_s = fmin(fastest_s, rows[i].medians[QUANTITY_TIME]);
			rivals++;
		}
	for (size_t i = 0; i < count; i++)
		rows[i].fastest_s = rivals > 1 && rows[i].group->counted ? fastest_s : NAN;
}

/* Within each case; or across the cases, where each has one row. */
static void find_fastest(struct rows *rows)
{
	size_t cases = 0;
	for (size_t first = 0, end; first < rows->count; first = end, cases++) {
		end = case_end(rows, first);
		compare_rows(rows->items + first, end - first);
	}
	if (cases == rows->count)
		compare_rows(rows->items, rows->count);
}

static void add_figure_columns(struct table *table, bool amplified)
{
	table_column(table, "time", ALIGN_RIGHT);
	struct table_column *spread = table_column(table, "", ALIGN_LEFT);
	spread->spare = 2;
	spread->hugs = true;
	table_column(table, "ratio", ALIGN_RIGHT)->spare = 5;
	table_column(table, "requests", ALIGN_RIGHT)->spare = 1;
	table_column(table, "down", ALIGN_RIGHT)->spare = amplified ? 9 : 4;
	table_column(table, "in flight", ALIGN_RIGHT)->spare = 10;
	table_column(table, "at once", ALIGN_RIGHT)->spare = 8;
	table_column(table, "rate", ALIGN_RIGHT)->spare = amplified ? 4 : 11;
	table_column(table, "fetched", ALIGN_RIGHT)->spare = 3;
	table_column(table, "memory", ALIGN_RIGHT)->spare = 6;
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
	double time_s = row->medians[QUANTITY_TIME], ratio = time_s / row->fastest_s;
	double spread_s = counted ? group_spread(row->group, QUANTITY_TIME) : NAN;
	struct amount time = format_seconds_spread(time_s, spread_s);
	char *spread = strstr(time.text, " ±");
	if (spread)
		*spread++ = '\0';
	add_amount(table, tone, counted ? "" : "(", time, counted ? "" : ")");
	table_cell(table, TONE_DIM, "%s", text_or_empty(spread));
	if (ratio == 1)
		table_cell(table, TONE_GOOD, "best");
	else
		table_cell(table, tone, "%s", isnan(ratio) ? "" : figure_ratio(ratio).text);
}

static void add_figure_cells(struct table *table, const struct row *row, bool amplified)
{
	const double *median = row->medians;
	enum certainty certainty = group_certainty(row->group);
	enum tone tone = row->group->counted ? TONE_PLAIN : TONE_DIM;
	add_time_cells(table, tone, row);
	for (size_t i = 0; i < ARRAY_LENGTH(traffic); i++)
		table_cell(table, tone, "%s",
			   figure_text(traffic[i], median[traffic[i]], certainty).text);
	double useful = row->group->counted ? median[QUANTITY_USEFUL_BYTES] : NAN;
	add_amount(table, tone, "", format_bytes(useful / median[QUANTITY_TIME]), "/s");
	add_amount(table, tone, certainty == CERTAINTY_EXACT ? "" : "~",
		   format_number(amplified ? median[QUANTITY_BODY_BYTES_DOWN] / useful : NAN), "×");
	table_cell(table, tone, "%s", format_bytes(median[QUANTITY_MEMORY]).text);
	scoped_free char *statuses = group_statuses_text(row->group, &tone);
	table_cell(table, tone, "%s", statuses);
}

static void print_with_labels(const struct labels *labels, const struct rows *rows,
			      bool with_params)
{
	scoped_table struct table table = { 0 };
	table_column(&table, "case", ALIGN_LEFT)->least_width = LABEL_COLUMNS;
	add_figure_columns(&table, rows->amplified);
	array_each(row, rows) {
		scoped_free char *label = with_params ? labels_group(labels, row->group)
						      : labels_case(labels, row->group);
		table_cell(&table, TONE_PLAIN, "%s", label);
		add_figure_cells(&table, row, rows->amplified);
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
	add_figure_columns(&table, rows->amplified);
	array_each(row, rows) {
		scoped_free char *params = labels_params(labels, row->group);
		array_each(key, &varying) {
			scoped_free char *value = params_value(params, *key);
			table_cell(&table, TONE_PLAIN, "%s", value ? value : "-");
		}
		add_figure_cells(&table, row, rows->amplified);
	}
	table_print(&table);
}

static void print_tables(const struct labels *labels)
{
	struct rows rows = { 0 };
	bool labels_fit = true;
	gather_rows(labels->summary, &rows);
	find_medians(&rows);
	find_fastest(&rows);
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
		struct rows part = { rows.items + first, end - first, rows.amplified };
		if (first)
			putchar('\n');
		if (lone && part.count > 1)
			print_with_labels(labels, &part, false);
		else
			print_one_case(labels, &part);
	}
	free(rows.items);
}

int overview_print(struct db *db, const struct selection *selection, const char *pivot,
		   struct error *err)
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
	return overview_print_notes(db, &labels, err);
}
