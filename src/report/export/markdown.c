/* What people paste in an issue: a row for each case, what went wrong, and on which machine. */
#include "report/markdown.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/diagnose.h"
#include "report/export/formats.h"
#include "report/figure.h"
#include "report/labels.h"
#include "report/sentence.h"

#define MOST_REMARKS 20

struct remarks {
	struct db *db;
	size_t count;
};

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

static void remark(struct remarks *remarks, const char *label, const char *text)
{
	scoped_free char *lead = xasprintf("%s:", label);
	if (remarks->count == 0)
		putchar('\n');
	if (remarks->count++ < MOST_REMARKS)
		markdown_remark(TONE_PLAIN, lead, text);
}

/* On the first run that went wrong; then netbench's stored remarks. */
static int remark_trouble(struct remarks *remarks, const struct group *group, const char *label,
			  struct error *err)
{
	array_each(sample, &group->samples) {
		scoped_result struct result result = { 0 };
		if (sample->status == STATUS_OK)
			continue;
		if (db_load_result(remarks->db, sample->run_id, WITHOUT_LEDGER, &result, err) < 0)
			return -1;
		scoped_free char *sentence = sentence_with_status(&result);
		remark(remarks, label, sentence);
		break;
	}
	array_each(stored, &group->remarks) {
		scoped_free char *sentence = xasprintf("%s.", stored->text);
		remark(remarks, label, sentence);
	}
	return 0;
}

static int remark_findings(struct remarks *remarks, const struct group *group, const char *label,
			   enum finding_kind kind, struct error *err)
{
	scoped_result struct result typical = { 0 };
	int64_t run_id = group_typical(group)->run_id;
	if (db_load_result(remarks->db, run_id, WITHOUT_LEDGER, &typical, err) < 0)
		return -1;
	array_each(finding, &typical.findings)
		if (finding->message && finding_kind(finding) == kind)
			remark(remarks, label, finding->message);
	return 0;
}

/* The most pressing first, since only so many are printed. */
static int print_remarks(struct remarks *remarks, const struct labels *labels, struct error *err)
{
	array_each(group, &labels->summary->groups) {
		scoped_free char *label = labels_group(labels, group);
		if (remark_trouble(remarks, group, label, err) < 0)
			return -1;
	}
	for (enum finding_kind kind = 0; kind < FINDING_VERDICT; kind++)
		array_each(group, &labels->summary->groups) {
			scoped_free char *label = labels_group(labels, group);
			if (remark_findings(remarks, group, label, kind, err) < 0)
				return -1;
		}
	if (remarks->count > MOST_REMARKS)
		printf("- and %zu more\n", remarks->count - MOST_REMARKS);
	return 0;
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
	if (result->batch_id == machines->last_batch_id || machines->lines.count == MOST_REMARKS)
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
	struct remarks remarks = { export->db };
	if (summary_load(&summary, export->db, export->runs, err) < 0)
		return -1;
	labels_init(&labels, &summary);
	print_table(&labels);
	return print_remarks(&remarks, &labels, err) < 0 ? -1 : print_setting(export, &labels, err);
}
