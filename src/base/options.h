/* Command lines, parsed and documented from one table so that the two cannot disagree. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/strlist.h"

enum option_type {
	OPTION_FLAG,	 /* bool */
	OPTION_TEXT,	 /* const char *, pointing into argv */
	OPTION_CHOICE,	 /* The same, and one of the words in `value`, as "csv|json". */
	OPTION_LIST,	 /* struct strlist: the option may be repeated */
	OPTION_COUNT,	 /* int64_t, 0 or more */
	OPTION_POSITIVE, /* int64_t, 1 or more */
	OPTION_NUMBER,	 /* double, 0 or more */
	OPTION_PERCENT,	 /* The same, with or without "%" */
	OPTION_SECONDS,	 /* double: see parse_duration */
	OPTION_SIZE,	 /* int64_t: see parse_size */
};

struct option_spec {
	const char *name;  /* Without dashes; "output,o" also takes -o. NULL ends a table. */
	const char *value; /* What the help calls its value; NULL for a flag. */
	enum option_type type;
	size_t offset; /* Of its field in the settings. */
	const char *help;
	bool is_condition; /* It changes what is measured, so a batch stores it for --resume. */
};

struct usage {
	const char *command;  /* The word after "netbench". */
	const char *synopsis; /* Its arguments; one form a line. */
	const char *summary;
	const struct option_spec *options, *more_options; /* Either may be NULL. */
	const char *example;				  /* One command a line. */
	size_t least_words, most_words;			  /* Before any "--". */
	bool takes_command; /* What follows "--" is a command, not more words. */
};
#define ANY_NUMBER ((size_t)-1)

struct arguments {
	struct strlist words;
	struct strlist command;
};
void arguments_free(struct arguments *arguments);
#define scoped_arguments __attribute__((cleanup(arguments_free)))

/*
 * Parses what follows argv[0] into `settings`, whose other fields keep their defaults. Options and
 * words may mix. Returns 0, or -1 with err set. With --help it prints the help and exits.
 */
int options_parse(const struct usage *usage, char **argv, void *settings,
		  struct arguments *arguments, struct error *err);

/* Appends "--name" or "--name=value" for each condition that differs from its default. */
void options_list_conditions(const struct usage *usage, const void *settings, const void *defaults,
			     struct strlist *words);
/*
 * Sets conditions from such words, which must outlive the settings, and refuses other options.
 * A condition that already differs from its default stays as it is.
 */
int options_restore_conditions(const struct usage *usage, const struct strlist *words,
			       void *settings, const void *defaults, struct error *err);
