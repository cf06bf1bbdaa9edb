#include "report/overview.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "record/params.h"

/* With longer labels than this, each case gets its own table and each parameter a column. */
#define LABEL_COLUMNS 30
#define NOTABLE_AMPLIFICATION 1.5

struct row {
	const struct group *group;
	double medians[QUANTITY_COUNT];
	double fastest_s; /* Of the rows it is compared with; NAN if there is no other. */
};

struct rows {
	struct row *items;
	size_t count;
	bool amplified, has_traffic;
};

static bool same_case(const struct group *a, const struct group *b)
{
	return a->suite == b->suite && a->case_name == b->case_name;
}

/* Groups come in the order first run, which a shard or a resumed batch may have mixed. */
static void gather_rows(const struct summary *summary, struct rows *rows)
{
	const struct group *groups = summary->groups.items;
	scoped_free bool *taken = xcalloc(summary->groups.count, sizeof *taken);
	rows->items = xcalloc(summary->groups.count, sizeof *rows->items);
	for (size_t first = 0; first < summary->groups.count; first++) {
		if (taken[first])
			continue;
		for (size_t i = first; i < summary->groups.count; i++)
			if (same_case(&groups[first], &groups[i])) {
				taken[i] = true;
				rows->items[rows->count++].group = &groups[i];
			}
	}
	array_each(row, rows) {
		for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
			row->medians[quantity] = group_median(row->group, quantity);
		rows->has_traffic |= row->medians[QUANTITY_BYTES_DOWN] > 0 ||
				     row->medians[QUANTITY_REQUESTS] > 0;
		rows->amplified |= row->medians[QUANTITY_BODY_BYTES_DOWN] >
				   NOTABLE_AMPLIFICATION * row->medians[QUANTITY_USEFUL_BYTES];
	}
	/* Four columns of zeros say nothing in a table of local reads; a lone zero does. */
	array_each(row, rows)
		for (int quantity = QUANTITY_REQUESTS; quantity <= QUANTITY_CONCURRENCY; quantity++)
			if (!rows->has_traffic && rows->count > 1)
				row->medians[quantity] = NAN;
}

static size_t case_end(const struct rows *rows, size_t first)
{
	size_t end = first + 1;
	while (end < rows->count && same_case(rows->items[first].group, rows->items[end].group))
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
	spread->spare = 1;
	spread->hugs = true;
	table_column(table, "ratio", ALIGN_RIGHT)->spare = 5;
	table_column(table, "requests", ALIGN_RIGHT)->spare = 2;
	table_column(table, "down", ALIGN_RIGHT)->spare = amplified ? 9 : 4;
	table_column(table, "in flight", ALIGN_RIGHT)->spare = 10;
	table_column(table, "at once", ALIGN_RIGHT)->spare = 8;
	table_column(table, "rate", ALIGN_RIGHT)->spare = amplified ? 4 : 11;
	table_column(table, "fetched", ALIGN_RIGHT)->spare = 3;
	table_column(table, "memory", ALIGN_RIGHT)->spare = 6;
	table_column(table, "runs", ALIGN_LEFT);
}

static const char *estimate_sign(const struct group *group)
{
	const char *sign = "";
	array_each(sample, &group->samples) {
		if (group->counted && !sample->counts)
			continue;
		if (sample->lower_bound)
			return "≥";
		sign = sample->estimated ? "~" : sign;
	}
	return sign;
}

static void add_amount(struct table *table, enum tone tone, const char *before,
		       struct amount amount, const char *after)
{
	bool unknown = text_equal(amount.text, "-");
	table_cell(table, tone, "%s%s%s", unknown ? "" : before, amount.text, unknown ? "" : after);
}

static struct amount whole(double value)
{
	return format_count(isnan(value) ? UNKNOWN : llround(value));
}

static void add_figure_cells(struct table *table, const struct row *row, bool amplified)
{
	const double *median = row->medians, time_s = median[QUANTITY_TIME];
	const char *sign = estimate_sign(row->group), *about = *sign ? "~" : "";
	bool counted = row->group->counted;
	enum tone tone = counted ? TONE_PLAIN : TONE_DIM;
	double spread_s = counted ? group_spread(row->group, QUANTITY_TIME) : NAN;
	struct amount time = format_seconds_spread(time_s, spread_s);
	char *spread = strstr(time.text, " ±");
	if (spread)
		*spread++ = '\0';
	add_amount(table, tone, counted ? "" : "(", time, counted ? "" : ")");
	table_cell(table, TONE_DIM, "%s", spread ? spread : "");
	double ratio = time_s / row->fastest_s;
	if (isnan(ratio))
		table_cell(table, tone, "%s", "");
	else if (ratio == 1)
		table_cell(table, TONE_GOOD, "best");
	else
		table_cell(table, tone, "%.*f×", ratio < 9.995 ? 2 : ratio < 99.95, ratio);
	add_amount(table, tone, sign, whole(median[QUANTITY_REQUESTS]), "");
	add_amount(table, tone, "", format_bytes(median[QUANTITY_BYTES_DOWN]), "");
	add_amount(table, tone, about, format_seconds(median[QUANTITY_IN_FLIGHT]), "");
	add_amount(table, tone, sign, whole(median[QUANTITY_CONCURRENCY]), "");
	double useful = counted ? median[QUANTITY_USEFUL_BYTES] : NAN;
	add_amount(table, tone, "", format_bytes(useful / time_s), "/s");
	add_amount(table, tone, about,
		   format_number(amplified ? median[QUANTITY_BODY_BYTES_DOWN] / useful : NAN), "×");
	add_amount(table, tone, "", format_bytes(median[QUANTITY_MEMORY]), "");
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

/* Sorts one case's parameters into those that vary between its rows and those that do not. */
static void split_params(const struct labels *labels, const struct rows *rows,
			 struct strlist *varying, struct buffer *fixed)
{
	scoped_free char *first = labels_params(labels, rows->items[0].group);
	array_each(row, rows) {
		scoped_free char *params = labels_params(labels, row->group);
		scoped_json cJSON *object = cJSON_Parse(params);
		for (const cJSON *value = object->child; value && value->string;
		     value = value->next) {
			scoped_free char *text = json_as_text(value);
			scoped_free char *first_text = params_value(first, value->string);
			if (!text_equal(text, first_text) && !strlist_has(varying, value->string))
				strlist_add(varying, value->string);
		}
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

void overview_print_table(const struct labels *labels)
{
	struct rows rows = { 0 };
	bool labels_fit = true;
	gather_rows(labels->summary, &rows);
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
		overview_print_table(&labels);
	else if (overview_print_pivot(&labels, pivot, err) < 0)
		return -1;
	labels_print_shared(&labels);
	return overview_print_notes(db, &labels, err);
}
