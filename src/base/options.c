#include "base/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

#define HELP_COLUMN 28

void arguments_free(struct arguments *arguments)
{
	strlist_free(&arguments->words);
	strlist_free(&arguments->command);
}

/* Counts through both tables; NULL past their end. */
static const struct option_spec *option_at(const struct usage *usage, size_t index)
{
	const struct option_spec *tables[] = { usage->options, usage->more_options };
	for (size_t i = 0; i < ARRAY_LENGTH(tables); i++)
		for (const struct option_spec *option = tables[i]; option && option->name; option++)
			if (index-- == 0)
				return option;
	return NULL;
}

static int name_length(const struct option_spec *option)
{
	return (int)strcspn(option->name, ",");
}

static void print_lines(const char *first_prefix, const char *prefix, const char *text)
{
	scoped_strlist struct strlist lines = { 0 };
	strlist_split(&lines, text, '\n');
	for (size_t i = 0; i < lines.count; i++)
		printf("%s%s\n", i ? prefix : first_prefix, lines.items[i]);
}

static void print_option(const struct option_spec *option)
{
	const char *letter = strchr(option->name, ',');
	int width = printf("  ");
	if (letter)
		width += printf("-%s, ", letter + 1);
	width += printf("--%.*s", name_length(option), option->name);
	if (option->value)
		width += printf(" %s", option->value);
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(const struct usage *usage)
{
	scoped_free char *first = xasprintf("Usage: netbench %s ", usage->command);
	scoped_free char *other = xasprintf("       netbench %s ", usage->command);
	const struct option_spec *option;
	print_lines(first, other, usage->synopsis);
	printf("\n%s.\n", usage->summary);
	for (size_t i = 0; (option = option_at(usage, i)); i++) {
		if (i == 0)
			puts("\nOptions:");
		print_option(option);
	}
	printf("\nExample%s:\n", strchr(usage->example, '\n') ? "s" : "");
	print_lines("  ", "  ", usage->example);
	printf("\nMore: man netbench-%s\n", usage->command);
}

/* `word` is "--name" or "-n", without any "=value". */
static const struct option_spec *find_option(const struct usage *usage, const char *word,
					     struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	struct suggestion near = { .word = word + strspn(word, "-") };
	const struct option_spec *option;
	for (size_t i = 0; (option = option_at(usage, i)); i++) {
		const char *letter = strchr(option->name, ',');
		strlist_adopt(&names, xstrndup(option->name, (size_t)name_length(option)));
		if (word[1] == '-' ? text_equal(word + 2, names.items[i])
				   : letter && text_equal(word + 1, letter + 1))
			return option;
		suggestion_offer(&near, names.items[i]);
	}
	suggestion_offer(&near, "help");
	scoped_free char *see =
		xasprintf("see 'netbench %s --help'%s", usage->command,
			  usage->takes_command ? "; another program's options go after '--'" : "");
	error_format(err, EXIT_BAD_INPUT, "%s has no option '%s'; %s", usage->command, word,
		     suggestion_hint(&near, "--", see).text);
	return NULL;
}

static bool is_choice(const struct option_spec *option, const char *text)
{
	scoped_strlist struct strlist choices = { 0 };
	strlist_split(&choices, option->value, '|');
	return strlist_has(&choices, text);
}

/* Returns NULL, or what the value should have been. */
static const char *store_value(const struct option_spec *option, const char *text, void *field)
{
	int64_t *integer = field;
	double *number = field;
	switch (option->type) {
	case OPTION_FLAG:
		return "no value";
	case OPTION_TEXT:
	case OPTION_CHOICE:
		*(const char **)field = text;
		return option->type == OPTION_TEXT || is_choice(option, text) ? NULL
									      : option->value;
	case OPTION_LIST:
		strlist_add(field, text);
		return NULL;
	case OPTION_COUNT:
		return parse_integer(text, integer) && *integer >= 0 ? NULL : "a whole number";
	case OPTION_POSITIVE:
		return parse_integer(text, integer) && *integer > 0 ? NULL
								    : "a whole number from 1";
	case OPTION_NUMBER:
		return parse_number(text, number) && *number >= 0 ? NULL : "a number, 0 or more";
	case OPTION_PERCENT: {
		scoped_free char *bare = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
		return parse_number(bare, number) && *number >= 0 ? NULL : "a percentage such as 5";
	}
	case OPTION_SECONDS:
		return parse_duration(text, number) ? NULL : "a time such as 30, 1.5 or 250ms";
	case OPTION_SIZE:
		return parse_size(text, integer) ? NULL : "a size such as 4096, 64KiB or 1.5GB";
	}
	return NULL;
}

/* Returns how many words of argv the option took, or -1. */
static int parse_option(const struct usage *usage, char **argv, void *settings, struct error *err)
{
	const char *equals = strchrnul(argv[0], '=');
	scoped_free char *word = xstrndup(argv[0], (size_t)(equals - argv[0]));
	const struct option_spec *option = find_option(usage, word, err);
	if (!option)
		return -1;
	void *field = (char *)settings + option->offset;
	if (option->type == OPTION_FLAG && !*equals) {
		*(bool *)field = true;
		return 1;
	}
	const char *value = *equals ? equals + 1 : argv[1];
	if (!value || (!*equals && text_equal(value, "--")))
		return error_input(err, "%s needs a value: %s %s", word, word, option->value);
	const char *wanted = store_value(option, value, field);
	if (wanted)
		return error_input(err, "%s takes %s, not '%s'", word, wanted, value);
	return *equals ? 1 : 2;
}

static int check_word_count(const struct usage *usage, const struct strlist *words,
			    struct error *err)
{
	if (words->count > usage->most_words)
		return error_input(err, "%s did not expect '%s'; see 'netbench %s --help'",
				   usage->command, words->items[usage->most_words], usage->command);
	if (words->count < usage->least_words)
		return error_input(err, "an argument is missing; use: netbench %s %.*s",
				   usage->command, (int)strcspn(usage->synopsis, "\n"),
				   usage->synopsis);
	return 0;
}

int options_parse(const struct usage *usage, char **argv, void *settings,
		  struct arguments *arguments, struct error *err)
{
	for (argv++; *argv && !text_equal(*argv, "--");) {
		const char *word = *argv;
		if (text_equal(word, "--help") || text_equal(word, "-h")) {
			print_help(usage);
			exit(EXIT_OK);
		}
		int taken = 1;
		if (word[0] != '-' || !word[1] || isdigit((uint8_t)word[1]))
			strlist_add(&arguments->words, word);
		else if ((taken = parse_option(usage, argv, settings, err)) < 0)
			return -1;
		argv += taken;
	}
	if (*argv)
		while (*++argv)
			strlist_add(usage->takes_command ? &arguments->command : &arguments->words,
				    *argv);
	return check_word_count(usage, &arguments->words, err);
}

/* The reverse of store_value; a flag that is set has one empty value. */
static void list_values(const struct option_spec *option, const void *settings,
			struct strlist *values)
{
	const void *field = (const char *)settings + option->offset;
	switch (option->type) {
	case OPTION_FLAG:
		if (*(const bool *)field)
			strlist_add(values, "");
		return;
	case OPTION_TEXT:
	case OPTION_CHOICE:
		if (*(const char *const *)field)
			strlist_add(values, *(const char *const *)field);
		return;
	case OPTION_LIST:
		strlist_add_all(values, field);
		return;
	case OPTION_COUNT:
	case OPTION_POSITIVE:
	case OPTION_SIZE:
		strlist_adopt(values, xasprintf("%" PRId64, *(const int64_t *)field));
		return;
	case OPTION_NUMBER:
	case OPTION_PERCENT:
	case OPTION_SECONDS:
		strlist_adopt(values, xasprintf("%.15g", *(const double *)field));
		return;
	}
}

static bool has_default(const struct option_spec *option, const void *settings,
			const void *defaults)
{
	scoped_strlist struct strlist values = { 0 }, usual = { 0 };
	list_values(option, settings, &values);
	list_values(option, defaults, &usual);
	return strlist_equal(&values, &usual);
}

void options_list_conditions(const struct usage *usage, const void *settings, const void *defaults,
			     struct strlist *words)
{
	const struct option_spec *option;
	for (size_t i = 0; (option = option_at(usage, i)); i++) {
		scoped_strlist struct strlist values = { 0 };
		if (option->is_condition && !has_default(option, settings, defaults))
			list_values(option, settings, &values);
		array_each(value, &values)
			strlist_adopt(words,
				      xasprintf("--%.*s%s%s", name_length(option), option->name,
						option->type == OPTION_FLAG ? "" : "=", *value));
	}
}

int options_restore_conditions(const struct usage *usage, const struct strlist *words,
			       void *settings, const void *defaults, struct error *err)
{
	const struct option_spec *restoring = NULL; /* A list has several words in a row. */
	array_each(word, words) {
		scoped_free char *name = xstrndup(*word, strcspn(*word, "="));
		const struct option_spec *option =
			text_starts_with(name, "--") ? find_option(usage, name, err) : NULL;
		if (!option || !option->is_condition)
			return error_input(
				err,
				"this version of netbench cannot restore the batch's option '%s'; resume it with the version that started it",
				name);
		if (option != restoring && !has_default(option, settings, defaults))
			continue;
		restoring = option;
		if (parse_option(usage, (char *[]){ *word, NULL }, settings, err) < 0)
			return -1;
	}
	return 0;
}
