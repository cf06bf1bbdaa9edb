#include "cli/command.h"
#include "cli/results.h"
#include "db/load.h"
#include "report/history.h"
#include "report/overview.h"
#include "report/run_detail.h"

struct show {
	const char *db, *pivot;
	struct strlist figures;
	bool runs, all, json;
};

static const struct option_spec options[] = {
	{ "pivot", "PARAM", OPTION_TEXT, offsetof(struct show, pivot),
	  "show a column for each value of this parameter" },
	{ "figure", "COLUMN", OPTION_LIST, offsetof(struct show, figures),
	  "what each cell of --pivot shows (default: time and memory)" },
	{ "runs", NULL, OPTION_FLAG, offsetof(struct show, runs),
	  "show a row for each run, with its id" },
	{ "all", NULL, OPTION_FLAG, offsetof(struct show, all),
	  "for one run, show every request, stack frame and line of output" },
	JSON_OPTION(struct show),
	DB_OPTION(struct show),
	{ 0 },
};

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct show show = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	scoped_selection struct selection runs = { 0 };
	scoped_result struct result result = { 0 };
	struct pivot_choice pivot = { 0 };
	int parsed = options_parse(usage, argv, &show, &arguments, err);
	scoped_strlist struct strlist figures = show.figures;
	if (parsed < 0 || pivot_choose(&pivot, show.pivot, &figures, err) < 0)
		return -1;
	scoped_db struct db *db = db_open(show.db, DB_READ, err);
	if (!db ||
	    db_select(db, arguments.words.count ? arguments.words.items[0] : NULL, &runs, err) < 0)
		return -1;
	if (show.json)
		return results_print_json(db, &runs, err);
	if (show.runs)
		return history_print_runs(db, &runs, err);
	if (show.pivot || !(runs.is_one_run || (show.all && runs.run_ids.count == 1)))
		return overview_print(db, &runs, show.pivot ? &pivot : NULL, err);
	if (db_load_result(db, runs.run_ids.items[0], WITH_LEDGER, &result, err) < 0)
		return -1;
	run_detail_print(&result, show.all);
	return EXIT_OK;
}

const struct command command_show = {
	{ "show", "[OPTION]... [SELECTOR]", "Show a batch as a table, or one run in full", options,
	  .example =
		  "netbench show\nnetbench show 7\nnetbench show b3:dataset=sharded --pivot reader",
	  .most_words = 1 },
	run,
};
