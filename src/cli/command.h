/* A command is a file of its own and a row in main.c's table. */
#pragma once

#include "base/options.h"

struct command {
	struct usage usage;
	/* Returns the exit status, or -1 with err set. NULL starts the program netbench-NAME. */
	int (*run)(const struct usage *usage, char **argv, struct error *err);
	bool starts_keeper; /* Every other command has given up root before it runs. */
};

extern const struct command command_track, command_time, command_list, command_log, command_show,
	command_query, command_crashes, command_debug, command_compare, command_replay,
	command_analyze, command_report, command_export, command_import, command_mark, command_map;

/* The options that several commands share, for a settings `type` that has such a field. */
#define DB_OPTION(type)                                                              \
	{                                                                            \
		"db", "FILE", OPTION_TEXT, offsetof(type, db),                       \
			"the results file (default: $NETBENCH_DB, else netbench.db)" \
	}
#define LABEL_OPTION(type)                                           \
	{                                                            \
		"label", "TEXT", OPTION_TEXT, offsetof(type, label), \
			"a name by which to select this batch later" \
	}
#define JSON_OPTION(type)                                           \
	{                                                           \
		"json", NULL, OPTION_FLAG, offsetof(type, json),    \
			"print the runs' rows of 'results' as JSON" \
	}
#define LINK_OPTION(type)                                                                     \
	{                                                                                     \
		"link-mbit", "N", OPTION_NUMBER, offsetof(type, link_mbit),                   \
			"the link's rate, to tell when it is the limit", .is_condition = true \
	}
