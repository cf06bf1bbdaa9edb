#include "report/history.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "record/params.h"
#include "report/figure.h"
#include "report/labels.h"

struct batch_listing {
	struct db *db;
	struct table table;
};

static int add_batch(void *user, const struct batch *batch, struct error *err)
{
	struct batch_listing *listing = user;
	struct table *table = &listing->table;
	struct batch_outline outline;
	int outcome = db_outline_batch(listing->db, batch->batch_id, &outline, err);
	scoped_strlist struct strlist subjects = outline.subjects;
	enum tone tone;
	scoped_free char *statuses = statuses_text(outline.status_counts, NULL, &tone);
	scoped_free char *what = strlist_join(&subjects, ", ");
	scoped_free char *date = text_replace(text_or_empty(batch->started_at), "T", " ");
	table_cell(table, TONE_BOLD, "b%" PRId64, batch->batch_id);
	table_cell(table, TONE_PLAIN, "%.16s", date);
	table_cell(table, TONE_PLAIN, "%s", text_or_empty(batch->label));
	table_cell(table, TONE_PLAIN, "%s %s", batch->kind,
		   text_equal(what, batch->kind) ? "" : what);
	table_cell(table, TONE_PLAIN, "%s", text_or_empty(batch->machine));
	table_cell(table, TONE_DIM, "%.8s", text_or_empty(batch->git_commit));
	table_cell(table, tone, "%s%s", statuses,
		   batch->plan && !batch->finished_at ? " (unfinished)" : "");
	return outcome;
}

int history_print_batches(struct db *db, struct error *err)
{
	struct batch_listing listing = { .db = db };
	struct table *table = &listing.table;
	table_column(table, "batch", ALIGN_LEFT);
	table_column(table, "started (UTC)", ALIGN_LEFT);
	table_column(table, "label", ALIGN_LEFT)->spare = 1;
	table_column(table, "what", ALIGN_LEFT)->least_width = 20;
	table_column(table, "machine", ALIGN_LEFT)->spare = 2;
	table_column(table, "commit", ALIGN_LEFT)->spare = 3;
	table_column(table, "runs", ALIGN_LEFT)->least_width = 44;
	int outcome = db_each_batch(db, add_batch, &listing, err);
	if (outcome == 0)
		table_print(table);
	table_free(table);
	return outcome;
}

static int add_run(void *table, const struct result *result, struct error *err)
{
	(void)err;
	scoped_free char *label = params_case_label(result->case_name, result->params);
	table_cell(table, TONE_BOLD, "%" PRId64, result->run_id);
	table_cell(table, TONE_PLAIN, "%s", label);
	table_cell(table, TONE_PLAIN, "%s",
		   result->repeat ? format_count(result->repeat).text : "warm-up");
	table_cell(table, TONE_PLAIN, "%s", format_seconds(result->figures.wall_s).text);
	table_cell(table, TONE_PLAIN, "%s", figure_of_result(FIGURE_REQUESTS, result).text);
	table_cell(table, TONE_PLAIN, "%s", figure_of_result(FIGURE_MEMORY, result).text);
	table_cell(table, result_is_acceptable(result) ? TONE_PLAIN : TONE_BAD, "%s",
		   status_name(result->status));
	return 0;
}

int history_print_runs(struct db *db, const struct selection *selection, struct error *err)
{
	scoped_table struct table table = { 0 };
	table_column(&table, "run", ALIGN_RIGHT);
	table_column(&table, "case", ALIGN_LEFT)->least_width = 30;
	table_column(&table, "repeat", ALIGN_RIGHT);
	table_column(&table, "time", ALIGN_RIGHT);
	table_column(&table, "requests", ALIGN_RIGHT)->spare = 1;
	table_column(&table, "memory", ALIGN_RIGHT)->spare = 2;
	table_column(&table, "status", ALIGN_LEFT);
	if (db_each_result(db, selection, WITHOUT_LEDGER, add_run, &table, err) < 0)
		return -1;
	table_print(&table);
	return 0;
}
