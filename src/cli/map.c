#include "batch/mapping.h"
#include "cli/command.h"
#include "db/load.h"
#include "report/dataset_map.h"

struct map_command {
	struct mapping_options options;
	const char *db;
	bool json;
};

static const struct option_spec options[] = {
	{ "dataset", "NAME", OPTION_TEXT, offsetof(struct map_command, options.dataset),
	  "show only this dataset" },
	{ "slice", "SLICE", OPTION_TEXT, offsetof(struct map_command, options.slice),
	  "the slice that your program took, as in NumPy: 0:100,:,5" },
	{ "param", "NAME=VALUE", OPTION_LIST, offsetof(struct map_command, options.params),
	  "supply a secret value that was stored redacted" },
	{ "json", NULL, OPTION_FLAG, offsetof(struct map_command, json), "print the map as JSON" },
	DB_OPTION(struct map_command),
	{ 0 },
};

static int map_and_print(const struct map_command *command, const char *word, struct error *err)
{
	scoped_result struct result result = { 0 };
	scoped_db struct db *db = db_open(command->db, DB_READ, err);
	if (!db || db_load_named_result(db, word, WITH_LEDGER, &result, err) < 0)
		return -1;
	scoped_json cJSON *map = mapping_make(db, &result, &command->options, err);
	if (!map)
		return -1;
	scoped_free char *text = command->json ? json_print(map) : NULL;
	if (text)
		puts(text);
	else
		dataset_map_print(map);
	return EXIT_OK;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct map_command command = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	int status = options_parse(usage, argv, &command, &arguments, err) < 0
			     ? -1
			     : map_and_print(&command, arguments.words.items[0], err);
	strlist_free(&command.options.params);
	return status;
}

const struct command command_map = {
	{ "map", "[OPTION]... RUN_ID", "Show which datasets and chunks a run read", options,
	  .example = "netbench map 1\nnetbench map 1 --dataset acquisition/lfp/data --slice :,5",
	  .least_words = 1, .most_words = 1 },
	run,
};
