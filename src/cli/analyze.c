#include "capture/packets/analyze.h"

#include "base/terminal.h"
#include "base/text.h"
#include "batch/machine.h"
#include "cli/command.h"
#include "cli/results.h"
#include "insight/diagnose.h"
#include "report/run_detail.h"

struct analyze {
	struct analyze_options capture;
	const char *db, *label, *name;
	double link_mbit;
	bool json;
};

static const struct option_spec options[] = {
	{ "keylog", "FILE", OPTION_LIST, offsetof(struct analyze, capture.keylog_paths),
	  "take TLS keys from this file" },
	{ "name", "NAME", OPTION_TEXT, offsetof(struct analyze, name),
	  "the case name to store the run under (default: the file's name)" },
	LABEL_OPTION(struct analyze),
	LINK_OPTION(struct analyze),
	JSON_OPTION(struct analyze),
	DB_OPTION(struct analyze),
	{ 0 },
};

static void show_progress(void *user, int64_t done_bytes, int64_t total_bytes)
{
	(void)user;
	progress_bar("analyzing", (double)done_bytes, (double)total_bytes);
}

static int store(struct db *db, struct batch *batch, struct result *result, struct error *err)
{
	if (db_add_batch(db, batch, err) < 0)
		return -1;
	result->batch_id = batch->batch_id;
	return db_store_result(db, result, err) < 0 ? -1
						    : db_finish_batch(db, batch->batch_id, err);
}

static int analyze_and_store(struct analyze *analyze, struct error *err)
{
	const char *path = analyze->capture.path;
	scoped_selection struct selection runs = { 0 };
	scoped_batch struct batch batch = { 0 };
	scoped_result struct result result;
	result_init(&result);
	if (selector_check_label(analyze->label, err) < 0 ||
	    analyze_capture(&analyze->capture, &result, err) < 0)
		return -1;
	progress_clear();
	if (result.reason)
		warn_user("warning: %s", result.reason);
	const char *file_name = text_equal(path, "-") ? "stdin" : basename(path);
	result.case_name = result_keep(&result, analyze->name ? analyze->name : file_name);
	result.params = "{}";
	result.repeat = 1;
	if (analyze->link_mbit > 0)
		result.link_mbit = analyze->link_mbit;
	diagnose_result(&result);

	machine_start_batch(&batch, "analyze", analyze->label);
	batch.planned_runs = 1;
	scoped_db struct db *db = db_open(analyze->db, DB_WRITE, err);
	if (!db || db_begin(db, err) < 0 || db_end(db, store(db, &batch, &result, err), err) < 0) {
		if (err->status == EXIT_CANNOT && !analyze->json)
			run_detail_print(&result, false);
		return -1;
	}
	result_free(&result); /* Printing may load the ledger again. */
	if (db_select_batch(db, batch.batch_id, &runs, err) < 0 ||
	    results_print(db, &runs, analyze->json, err) < 0)
		return -1;
	results_print_stored(db, &runs, true);
	return EXIT_OK;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct analyze analyze = { .capture.on_progress = show_progress };
	scoped_arguments struct arguments arguments = { 0 };
	int status = options_parse(usage, argv, &analyze, &arguments, err);
	if (status == 0) {
		analyze.capture.path = arguments.words.items[0];
		status = analyze_and_store(&analyze, err);
	}
	strlist_free(&analyze.capture.keylog_paths);
	return status;
}

const struct command command_analyze = {
	{ "analyze", "[OPTION]... FILE", "Store a saved packet capture (pcap or pcapng) as a run",
	  options,
	  .example =
		  "netbench analyze read.pcapng --keylog keys.txt\nzcat read.pcap.gz | netbench analyze -",
	  .least_words = 1, .most_words = 1 },
	run,
};
