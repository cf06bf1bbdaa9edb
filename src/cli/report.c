#include "cli/command.h"

static int run(const struct usage *usage, char **argv, struct error *err)
{
	(void)argv;
	return error_system(err, "%s is not built yet", usage->command);
}

const struct command command_report = { { "report", .summary = "Not built yet" }, run };
