#include <stdio.h>

#include "cli/command.h"
#include "cli/listing.h"
#include "report/table.h"
#include "suite/target.h"

static int run(const struct usage *usage, char **argv, struct error *err)
{
	scoped_arguments struct arguments arguments = { 0 };
	scoped_suite_list struct suite_list suites = { 0 };
	if (options_parse(usage, argv, NULL, &arguments, err) < 0)
		return -1;
	array_each(target, &arguments.words)
		if (target_resolve(&suites, *target, err) < 0)
			return -1;
	if (!arguments.words.count)
		target_resolve_all(&suites);
	size_t printed = 0;
	array_each(suite, &suites) {
		if (!(*suite)->chosen.count)
			continue;
		if (printed++)
			putchar('\n');
		listing_print_suite(*suite);
	}
	putchar('\n');
	print_paragraph(
		TONE_DIM, NULL,
		"Set a parameter with --param KEY=VALUE. A value in [brackets] runs only if you ask for it.");
	return EXIT_OK;
}

const struct command command_list = {
	{ "list", "[TARGET]...", "List the available cases and their parameters",
	  .example = "netbench list\nnetbench list 'zarr/*'", .most_words = ANY_NUMBER },
	run,
};
