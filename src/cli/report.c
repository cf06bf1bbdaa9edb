#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "report/page/page.h"
#include "report/table.h"

struct report_options {
	const char *output, *db;
};

static const struct option_spec options[] = {
	{ "output,o", "FILE", OPTION_TEXT, offsetof(struct report_options, output),
	  "the page to write, or - for standard output" },
	DB_OPTION(struct report_options),
	{ 0 },
};

static int write_page(const char *path, const struct page *page, struct error *err)
{
	const struct buffer *html = &page->html;
	bool to_stdout = text_equal(path, "-");
	scoped_fd int fd = to_stdout ? dup(STDOUT_FILENO)
				     : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_input(err, "cannot create %s: %m", path);
	if (write_all(fd, html->data, html->length) < 0)
		return error_system(err, "cannot write %s: %m", path);
	if (page->runs_left_out)
		warn_user("to keep the page small, %zu of %zu runs have their figures only; "
			  "name a run's id to include its requests",
			  page->runs_left_out, page->runs);
	if (!to_stdout)
		print_paragraph(TONE_PLAIN, NULL, "Wrote %s: %s run%s, %s.", path,
				format_count((int64_t)page->runs).text, plural((int64_t)page->runs),
				format_bytes((double)html->length).text);
	return 0;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct report_options settings = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	if (options_parse(usage, argv, &settings, &arguments, err) < 0)
		return -1;
	if (!settings.output)
		return error_input(err, "report needs a file to write; add -o report.html");
	scoped_db struct db *db = db_open(settings.db, DB_READ, err);
	if (!db)
		return -1;
	if (db_is_results_file(db, settings.output))
		return error_input(
			err, "%s holds the results; give -o another file, such as report.html",
			settings.output);
	struct page page;
	int outcome = page_make(&page, db, &arguments.words, err);
	if (outcome == 0)
		outcome = write_page(settings.output, &page, err);
	buffer_free(&page.html);
	return outcome;
}

const struct command command_report = {
	{
		.command = "report",
		.synopsis = "[SELECTOR]... -o FILE.html",
		.summary = "Write the results as one self-contained web page",
		.options = options,
		.example = "netbench report -o report.html\n"
			   "netbench report before after -o change.html",
		.most_words = ANY_NUMBER,
	},
	run,
};
