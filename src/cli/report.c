#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/output_file.h"
#include "report/bar_chart.h"
#include "report/page/page.h"
#include "report/table.h"

struct report_options {
	const char *output, *figure, *db;
};

static const struct option_spec options[] = {
	{ "output,o", "FILE", OPTION_TEXT, offsetof(struct report_options, output),
	  "the page (.html) or chart (.svg) to write; - for standard output" },
	{ "figure", "COLUMN", OPTION_TEXT, offsetof(struct report_options, figure),
	  "the figure that an .svg chart shows (default: wall_s)" },
	DB_OPTION(struct report_options),
	{ 0 },
};

struct report {
	struct scope scope;
	enum figure_id figure;
	struct page page;
};

static void report_free(struct report *report)
{
	scope_free(&report->scope);
	buffer_free(&report->page.html);
}

static int print_chart(void *user, struct error *err)
{
	const struct report *report = user;
	return bar_chart_print(&report->scope, report->figure, err);
}

static int print_page(void *user, struct error *err)
{
	struct report *report = user;
	if (page_make(&report->page, &report->scope, err) < 0)
		return -1;
	fwrite(report->page.html.data, 1, report->page.html.length, stdout);
	if (report->page.runs_left_out)
		warn_user(
			"to keep the page small, the details of %zu of %zu runs were left out; name a run's id to include its requests",
			report->page.runs_left_out, report->scope.selection.run_ids.count);
	return 0;
}

/* A name without an ending, such as /dev/stdout, gets the page. NULL with err set. */
static print_fn *choose_printer(const struct report_options *settings, struct error *err)
{
	const char *ending = strrchr(basename(settings->output), '.');
	if (ending && strcasecmp(ending, ".svg") == 0)
		return print_chart;
	if (ending && strcasecmp(ending, ".html") != 0 && strcasecmp(ending, ".htm") != 0)
		error_format(
			err, EXIT_BAD_INPUT,
			"report cannot write a %s file; use .html for a page or .svg for a chart, or see 'netbench export'",
			ending);
	else if (settings->figure)
		error_format(
			err, EXIT_BAD_INPUT,
			"--figure is for an .svg chart; the page has a menu of all the figures");
	else
		return print_page;
	return NULL;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct report_options settings = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	__attribute__((cleanup(report_free))) struct report report = { .figure = FIGURE_TIME };
	if (options_parse(usage, argv, &settings, &arguments, err) < 0)
		return -1;
	if (!settings.output)
		return error_input(err, "report needs a file to write; add -o report.html");
	scoped_db struct db *db = db_open(settings.db, DB_READ, err);
	if (!db)
		return -1;
	/* That it is a database matters more than how its name ends. */
	print_fn *print = db_is_results_file(db, settings.output) ? print_page
								  : choose_printer(&settings, err);
	if (!print || (settings.figure && figure_parse(settings.figure, &report.figure, err) < 0) ||
	    scope_load(&report.scope, db, &arguments.words, err) < 0 ||
	    output_file_write(settings.output, db, print, &report, err) < 0)
		return -1;
	int64_t runs = (int64_t)report.scope.selection.run_ids.count;
	if (!text_equal(settings.output, "-"))
		print_paragraph(
			TONE_PLAIN, NULL, "Wrote %s: %s run%s%s%s.", settings.output,
			format_count(runs).text, plural(runs), print == print_page ? ", " : "",
			print == print_page ? format_bytes((double)report.page.html.length).text
					    : "");
	return 0;
}

const struct command command_report = {
	{
		.command = "report",
		.synopsis =
			"[SELECTOR]... -o FILE.html\n[SELECTOR]... -o FILE.svg [--figure COLUMN]",
		.summary = "Write the results as one self-contained web page, or as a chart",
		.options = options,
		.example = "netbench report -o report.html\n"
			   "netbench report before after -o change.html\n"
			   "netbench report before after -o requests.svg --figure requests",
		.most_words = ANY_NUMBER,
	},
	run,
};
