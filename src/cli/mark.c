#include "base/mark.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"

static const struct {
	const char *name, *form;
	size_t least_words;
} kinds[] = {
	{ "phase", "NAME", 2 },	  { "metric", "NAME NUMBER", 3 }, { "info", "KEY TEXT", 3 },
	{ "checksum", "HEX", 2 }, { "skip", "REASON", 1 },
};

/* Checked even outside netbench, so that a script's mistake shows wherever it runs. */
static int check_words(const struct strlist *words, struct error *err)
{
	struct suggestion near = { .word = words->items[0] };
	double number;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		suggestion_offer(&near, kinds[i].name);
		if (!text_equal(near.word, kinds[i].name))
			continue;
		if (words->count < kinds[i].least_words ||
		    (text_equal(near.word, "metric") && !parse_number(words->items[2], &number)))
			return error_input(err, "use: netbench mark %s %s", kinds[i].name,
					   kinds[i].form);
		return 0;
	}
	return error_input(
		err, "there is no mark '%s'; %s", near.word,
		suggestion_hint(&near, "", "use phase, metric, info, checksum or skip").text);
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	scoped_arguments struct arguments arguments = { 0 };
	scoped_strlist struct strlist words = { 0 };
	/* After the kind, a word such as -1 or --fast is the mark's own text. */
	if (argv[1] && *argv[1] != '-')
		while (*++argv)
			strlist_add(&arguments.words, *argv);
	else if (options_parse(usage, argv, NULL, &arguments, err) < 0)
		return -1;
	scoped_free char *line = strlist_join(&arguments.words, " ");
	strlist_split(&words, line, ' ');
	if (check_words(&words, err) < 0)
		return -1;
	mark("%s", line);
	return EXIT_OK;
}

const struct command command_mark = {
	{ "mark", "phase NAME\nmetric NAME NUMBER\ninfo KEY TEXT\nchecksum HEX\nskip REASON",
	  "Mark a phase or record a value from inside a shell script",
	  .example = "netbench mark phase read\nnetbench mark metric useful_bytes 1048576",
	  .least_words = 1, .most_words = ANY_NUMBER },
	run,
};
