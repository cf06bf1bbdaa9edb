#include "cli/command.h"
#include "report/rows.h"

struct query {
	const char *db, *format;
};

static const struct option_spec options[] = {
	{ "format", "table|csv|json|markdown", OPTION_CHOICE, offsetof(struct query, format),
	  "how to print the rows (default: table)" },
	DB_OPTION(struct query),
	{ 0 },
};

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct query query = { .format = "table" };
	scoped_arguments struct arguments arguments = { 0 };
	if (options_parse(usage, argv, &query, &arguments, err) < 0)
		return -1;
	scoped_db struct db *db = db_open(query.db, DB_READ, err);
	if (!db)
		return -1;
	struct row_printer printer;
	row_printer_start(&printer, query.format, stdout);
	int outcome = db_query(db, arguments.words.items[0], &printer.sink, err);
	row_printer_finish(&printer);
	return outcome;
}

const struct command command_query = {
	{ "query", "[OPTION]... SQL", "Query the results with read-only SQL", options,
	  .example = "netbench query 'SELECT case_name, status, wall_s, requests FROM results'",
	  .least_words = 1, .most_words = 1 },
	run,
};
