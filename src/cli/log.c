#include "cli/command.h"
#include "report/history.h"

struct log {
	const char *db;
};

static const struct option_spec options[] = { DB_OPTION(struct log), { 0 } };

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct log log = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	if (options_parse(usage, argv, &log, &arguments, err) < 0)
		return -1;
	scoped_db struct db *db = db_open(log.db, DB_READ, err);
	return db ? history_print_batches(db, err) : -1;
}

const struct command command_log = {
	{ "log", "[OPTION]...", "List the stored batches", options,
	  .example = "netbench log --db nightly.db" },
	run,
};
