/* What people paste in an issue: a row for each case, what went wrong, and on which machine. */
#include "report/markdown.h"
#include "base/text.h"
#include "base/units.h"
#include "report/export/formats.h"
#include "report/figure.h"
#include "report/labels.h"
#include "report/notes.h"

#define MOST_MACHINES 20

static void add_row(struct table *table, const struct labels *labels,
		    const struct figure_columns *columns, const struct group *group)
{
	scoped_free char *label = labels_group(labels, group);
	double time_s = group_median(group, FIGURE_TIME);
	table_cell(table, TONE_PLAIN, "%s", label);
	if (group->counted || isnan(time_s))
		table_cell(table, TONE_PLAIN, "%s",
			   format_seconds_spread(time_s, group_spread(group, FIGURE_TIME)).text);
	else
		table_cell(table, TONE_PLAIN, "(%s)", format_seconds(time_s).text);
	figure_columns_each(figure, columns)
		table_cell(table, TONE_PLAIN, "%s", figure_of_group(figure, group).text);
	enum tone tone;
	scoped_free char *statuses = group_statuses_text(group, &tone);
	table_cell(table, tone, "%s", statuses);
}

static void print_table(const struct labels *labels)
{
	scoped_table struct table table = { 0 };
	struct figure_columns columns = { RANKS_OF_OVERVIEW };
	array_each(group, &labels->summary->groups)
		figure_columns_see_group(&columns, group);
	table_column(&table, "case", ALIGN_LEFT);
	table_column(&table, "time", ALIGN_RIGHT);
	figure_columns_each(figure, &columns)
		figure_add_column(&table, figure);
	table_column(&table, "runs", ALIGN_LEFT);
	array_each(group, &labels->summary->groups)
		add_row(&table, labels, &columns, group);
	markdown_table(&table);
}

static char *describe_machine(const struct batch *batch)
{
	scoped_strlist struct strlist parts = { 0 };
	const char *texts[] = { batch->cpu, batch->kernel };
	strlist_add(&parts, batch->machine ? batch->machine : "an unnamed machine");
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		if (texts[i])
			strlist_add(&parts, texts[i]);
	if (batch->cores != UNKNOWN)
		strlist_adopt(&parts, xasprintf("%s core%s", format_count(batch->cores).text,
						plural(batch->cores)));
	if (batch->memory_bytes != UNKNOWN)
		strlist_add(&parts, format_bytes((double)batch->memory_bytes).text);
	scoped_free char *machine = strlist_join(&parts, ", ");
	if (batch->netbench_version)
		return xasprintf("Measured by netbench %s on %s.", batch->netbench_version,
				 machine);
	return xasprintf("Imported (%s) from %s.", batch->kind, machine);
}

struct machines {
	struct db *db;
	int64_t last_batch_id;
	struct strlist lines;
};

static int note_machine(void *user, const struct result *result, struct error *err)
{
	struct machines *machines = user;
	scoped_batch struct batch batch = { 0 };
	if (result->batch_id == machines->last_batch_id || machines->lines.count == MOST_MACHINES)
		return 0;
	machines->last_batch_id = result->batch_id;
	if (db_load_batch(machines->db, result->batch_id, &batch, err) < 0)
		return -1;
	scoped_free char *line = describe_machine(&batch);
	if (!strlist_has(&machines->lines, line))
		strlist_add(&machines->lines, line);
	return 0;
}

static int print_setting(const struct export *export, const struct labels *labels,
			 struct error *err)
{
	struct machines machines = { export->db, UNKNOWN };
	scoped_free char *shared = labels_shared(labels);
	if (shared)
		strlist_adopt(&machines.lines, xasprintf("All with %s.", shared));
	int outcome = db_each_result(export->db, export->runs, WITHOUT_LEDGER, note_machine,
				     &machines, err);
	array_each(line, &machines.lines) {
		scoped_free char *safe = markdown_escape(*line);
		printf("\n%s\n", safe);
	}
	strlist_free(&machines.lines);
	return outcome;
}

int export_markdown(const struct export *export, struct error *err)
{
	scoped_summary struct summary summary = { 0 };
	scoped_labels struct labels labels = { 0 };
	if (summary_load(&summary, export->db, export->runs, err) < 0)
		return -1;
	labels_init(&labels, &summary);
	print_table(&labels);
	if (notes_print(export->db, &labels, NOTES_IN_MARKDOWN, err) < 0)
		return -1;
	return print_setting(export, &labels, err);
}
