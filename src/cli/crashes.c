#include "cli/command.h"
#include "report/history.h"

struct crashes_options {
	const char *db;
};

static const struct option_spec options[] = { DB_OPTION(struct crashes_options), { 0 } };

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct crashes_options crashes = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	scoped_selection struct selection runs = { 0 };
	if (options_parse(usage, argv, &crashes, &arguments, err) < 0)
		return -1;
	scoped_db struct db *db = db_open(crashes.db, DB_READ, err);
	if (!db || (arguments.words.count ? db_select(db, arguments.words.items[0], &runs, err)
					  : db_select_all(db, &runs, err)) < 0)
		return -1;
	return history_print_crashes(db, &runs, err);
}

const struct command command_crashes = {
	{ "crashes", "[OPTION]... [SELECTOR]", "Group the stored crashes by where they happen",
	  options, .example = "netbench crashes\nnetbench crashes b3", .most_words = 1 },
	run,
};
