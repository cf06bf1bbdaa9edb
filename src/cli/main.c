#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/install.h"
#include "base/redact.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/command.h"
#include "keeper/keeper.h"

/* These are separate programs, so that libcurl, HDF5 and the codecs never load as root. */
static const struct command command_serve = {
	{ "serve", .summary = "Serve a folder over HTTP(S), simulating a slow or faulty network" }
};
static const struct command command_generate = { { "generate",
						   .summary = "Generate reproducible test data" } };
static const struct command command_read = {
	{ "read", .summary = "Read an array with netbench's own fast reader" }
};

#define COMMANDS(...) ((const struct command *const[]){ __VA_ARGS__, NULL })

static const struct {
	const char *heading;
	const struct command *const *commands;
} groups[] = {
	{ "Measure",
	  COMMANDS(&command_track, &command_time, &command_list, &command_analyze, &command_mark) },
	{ "Understand",
	  COMMANDS(&command_show, &command_log, &command_map, &command_compare, &command_replay,
		   &command_crashes, &command_debug, &command_query) },
	{ "Share", COMMANDS(&command_report, &command_export, &command_import) },
	{ "Tools", COMMANDS(&command_serve, &command_generate, &command_read) },
};

static void print_help(FILE *out)
{
	fputs("Usage: netbench COMMAND [ARGUMENT]...\n\n"
	      "Find out what a program reads, why it is slow, and where it crashes.\n",
	      out);
	for (size_t i = 0; i < ARRAY_LENGTH(groups); i++) {
		fprintf(out, "\n%s:\n", groups[i].heading);
		for (const struct command *const *command = groups[i].commands; *command; command++)
			fprintf(out, "  %-10s%s\n", (*command)->usage.command,
				(*command)->usage.summary);
	}
	fputs("\n"
	      "Examples:\n"
	      "  netbench track -- python3 read.py\n"
	      "  netbench track demo\n\n"
	      "More: netbench COMMAND --help, or man netbench, which has a glossary\n",
	      out);
}

static const struct command *find_command(const char *name, struct error *err)
{
	struct suggestion near = { .word = name + strspn(name, "-") };
	for (size_t i = 0; i < ARRAY_LENGTH(groups); i++)
		for (const struct command *const *command = groups[i].commands; *command;
		     command++) {
			if (text_equal(name, (*command)->usage.command))
				return *command;
			suggestion_offer(&near, (*command)->usage.command);
		}
	suggestion_offer(&near, "help");
	suggestion_offer(&near, "version");
	const char *otherwise =
		*name == '-' ? "options go after the command, as in 'netbench log --db FILE'"
			     : "see 'netbench --help'";
	error_format(err, EXIT_BAD_INPUT, "there is no command '%s'; %s", name,
		     suggestion_hint(&near, "", otherwise).text);
	return NULL;
}

static int start_program(const char *command, char **argv, struct error *err)
{
	scoped_free char *name = xasprintf("netbench-%s", command);
	scoped_free char *path = install_helper_path(name);
	signal(SIGXFSZ, SIG_IGN); /* These start no case. */
	execv(path, argv);
	return error_system(err, "cannot start %s: %m; build or install netbench again", path);
}

static int dispatch(char **argv, struct error *err)
{
	const char *name = argv[0];
	bool help =
		text_equal(name, "help") || text_equal(name, "--help") || text_equal(name, "-h");
	if (!name || (help && !argv[1])) {
		print_help(name ? stdout : stderr);
		return name ? EXIT_OK : EXIT_BAD_INPUT;
	}
	if (text_equal(name, "--version") || text_equal(name, "version")) {
		puts(PACKAGE_STRING);
		return EXIT_OK;
	}
	char *help_argv[] = { argv[1], "--help", NULL };
	if (help)
		argv = help_argv;
	const struct command *command = find_command(argv[0], err);
	if (!command)
		return -1;
	if (!command->starts_keeper) {
		if (keeper_drop_privilege(err) < 0)
			return -1;
		redact_remember_environment(environ);
	}
	return command->run ? command->run(&command->usage, argv, err)
			    : start_program(argv[0], argv, err);
}

static void tell_of_file_size_limit(int number)
{
	static const char message[] =
		"netbench: a file has reached the largest size allowed; raise 'ulimit -f'\n";
	static volatile sig_atomic_t told; /* Once, since stderr may be that file. */
	int cause = errno; /* NOLINT(bugprone-signal-handler): POSIX allows errno here. */
	if (number == SIGXFSZ && !told)
		told = write(STDERR_FILENO, message, sizeof message - 1) != 0;
	errno = cause; /* NOLINT(bugprone-signal-handler) */
}

/* The write then fails like any other. Unlike SIG_IGN, a handler is not passed on to a case. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, tell_of_file_size_limit) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	survive_file_size_limit();
	int status = dispatch(argv + (argc > 0), &err);
	progress_clear();
	if (status >= 0 && fflush(stdout) != 0)
		status = error_system(&err, "cannot write the output: %m");
	else if (status >= 0 && ferror(stdout))
		status = error_system(&err, "cannot write all of the output; is its disk full?");
	return status < 0 ? error_print(&err) : status;
}
