#include "cli/command.h"
#include "report/comparison/comparison_print.h"

struct compare {
	const char *db, *format;
	double threshold_percent;
	struct strlist gates;
};

static const struct option_spec options[] = {
	{ "threshold", "PERCENT", OPTION_PERCENT, offsetof(struct compare, threshold_percent),
	  "how much slower B may be without being a regression (default: 10)" },
	{ "gate", "COLUMN=PERCENT", OPTION_LIST, offsetof(struct compare, gates),
	  "also exit 1 if this figure grew by more than PERCENT" },
	{ "format", "table|markdown", OPTION_CHOICE, offsetof(struct compare, format),
	  "how to print the comparison (default: table)" },
	DB_OPTION(struct compare),
	{ 0 },
};

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct compare compare = { .format = "table",
				   .threshold_percent = DEFAULT_THRESHOLD_PERCENT };
	scoped_arguments struct arguments arguments = { 0 };
	int parsed = options_parse(usage, argv, &compare, &arguments, err);
	scoped_strlist struct strlist gates = compare.gates;
	if (parsed < 0)
		return -1;
	scoped_comparison struct comparison comparison = {
		.selectors = { arguments.words.items[0], arguments.words.items[1] },
		.threshold = compare.threshold_percent / 100,
	};
	array_each(gate, &gates)
		if (gate_parse(*gate, array_push(&comparison.gates), err) < 0)
			return -1;
	scoped_db struct db *db = db_open(compare.db, DB_READ, err);
	if (!db || comparison_load(&comparison, db, err) < 0)
		return -1;
	comparison_print(&comparison, compare.format);
	array_each(pair, &comparison.pairs)
		if (pair_has_regressed(pair))
			return EXIT_TROUBLE;
	return EXIT_OK;
}

const struct command command_compare = {
	{ "compare", "[OPTION]... SELECTOR SELECTOR",
	  "Compare two sets of runs, A and B: what changed, and why", options,
	  .example = "netbench compare b1 b2\n"
		     "netbench compare b3:reader=zarr b3:reader=native\n"
		     "netbench compare main my-branch --gate requests=10 --format markdown",
	  .least_words = 2, .most_words = 2 },
	run,
};
