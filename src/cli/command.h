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
#define LABEL_OPTION(type)                                                 \
	{                                                                  \
		"label", "TEXT", OPTION_TEXT, offsetof(type, label),       \
			"name this batch, so that you can select it later" \
	}
#define JSON_OPTION(type)                                                                    \
	{                                                                                    \
		"json", NULL, OPTION_FLAG, offsetof(type, json), "print the results as JSON" \
	}
#define LINK_OPTION(type)                                                                        \
	{                                                                                        \
		"link-mbit", "N", OPTION_NUMBER, offsetof(type, link_mbit),                      \
			"your network's speed in Mbit/s, to check whether it is the bottleneck", \
			.is_condition = true                                                     \
	}
