#include "cli/results.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/overview.h"
#include "report/rows.h"
#include "report/run_detail.h"

int results_print_json(struct db *db, const struct selection *runs, struct error *err)
{
	struct row_printer printer;
	row_printer_start(&printer, "json", stdout);
	int outcome = db_view_rows(db, "results", runs, &printer.sink, err);
	row_printer_finish(&printer);
	return outcome;
}

/* JSON has no place for them. */
static int warn_of_remarks(struct db *db, const struct selection *runs, struct error *err)
{
	scoped_summary struct summary summary = { 0 };
	if (summary_load(&summary, db, runs, err) < 0)
		return -1;
	array_each(group, &summary.groups)
		array_each(remark, &group->remarks)
			warn_user("run %" PRId64 " (%s): %s", remark->run_id, group->case_name,
				  remark->text);
	return 0;
}

int results_print(struct db *db, const struct selection *runs, bool json, struct error *err)
{
	if (!json)
		return overview_print(db, runs, NULL, err);
	return results_print_json(db, runs, err) < 0 ? -1 : warn_of_remarks(db, runs, err);
}

void results_print_stored(const struct db *db, const struct selection *runs, bool passed)
{
	scoped_free char *path = text_printable(db_path(db), KEEP_ONE_LINE);
	fflush(stdout);
	fprintf(stderr, "\nStored as b%" PRId64 " in %s.", runs->batch_id, path);
	if (runs->run_ids.count == 1 && passed)
		fprintf(stderr, " See: netbench show %" PRId64, runs->run_ids.items[0]);
	fputc('\n', stderr);
}

void results_print_unstored(const struct session *session)
{
	if (!session->has_unstored)
		return;
	print_heading("This run could not be stored:");
	run_detail_print(&session->unstored, false);
}
