#include "batch/debug.h"

#include <stdio.h>

#include "base/redact.h"
#include "base/text.h"
#include "batch/resume.h"
#include "cli/command.h"
#include "db/load.h"

struct debug {
	const char *db, *tool;
	struct strlist params;
	bool print;
};

static const struct option_spec options[] = {
	{ "with", "gdb|pdb|valgrind", OPTION_CHOICE, offsetof(struct debug, tool),
	  "the debugger to use (default: gdb)" },
	{ "print", NULL, OPTION_FLAG, offsetof(struct debug, print),
	  "print a shell script that does this, and run nothing" },
	{ "param", "KEY=VALUE", OPTION_LIST, offsetof(struct debug, params),
	  "supply a secret value that was stored redacted" },
	DB_OPTION(struct debug),
	{ 0 },
};

static int load_run(const struct debug *debug, const char *word, struct result *result,
		    struct plan *plan, struct error *err)
{
	scoped_db struct db *db = db_open(debug->db, DB_READ, err);
	if (!db || db_load_named_result(db, word, WITHOUT_LEDGER, result, err) < 0)
		return -1;
	return resume_load_plan(db, result->batch_id, &debug->params, plan, err);
}

static int restart(const struct debug *debug, const struct arguments *arguments, struct error *err)
{
	scoped_result struct result result = { 0 };
	scoped_plan struct plan plan = { 0 };
	scoped_testbed struct testbed testbed = { 0 };
	scoped_strlist struct strlist lines = { 0 };
	struct debug_tool tool = { debug->tool, &arguments->command };
	if (load_run(debug, arguments->words.items[0], &result, &plan, err) < 0)
		return -1;
	/* The command's own crash is the one whose signal ended the run. */
	tool.follows_children = result.crashes.count > 1 ||
				(result.crashes.count &&
				 !text_equal(result.crashes.items[0].signal, result.signal));
	const struct variant *variant = plan_find_variant(&plan, &result, err);
	if (!variant || plan_check_complete(&plan, variant, err) < 0 ||
	    testbed_open(&testbed, &(struct runner_options){ .runs_cgroup_fd = -1 }, NULL, err) < 0)
		return -1;
	if (!debug->print) {
		int code = debug_run(&testbed, &plan, variant, tool, err);
		return code < 0 ? -1 : code ? EXIT_TROUBLE : EXIT_OK;
	}
	if (debug_script(&testbed, &plan, variant, &result, tool, &lines, err) < 0)
		return -1;
	array_each(line, &lines) {
		scoped_free char *redacted = redact_text(*line);
		scoped_free char *safe = text_printable(redacted, KEEP_LINES);
		puts(safe);
	}
	return EXIT_OK;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct debug debug = { .tool = "gdb" };
	scoped_arguments struct arguments arguments = { 0 };
	int status = options_parse(usage, argv, &debug, &arguments, err) < 0
			     ? -1
			     : restart(&debug, &arguments, err);
	strlist_free(&debug.params);
	return status;
}

const struct command command_debug = {
	{ "debug", "[OPTION]... RUN_ID [-- TOOL_ARGUMENT...]",
	  "Repeat a stored run under gdb, pdb or valgrind", options,
	  .example = "netbench debug 7\nnetbench debug 7 --with valgrind -- --track-origins=yes",
	  .least_words = 1, .most_words = 1, .takes_command = true },
	run,
};
