#include "report/export/export.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/output_file.h"

struct export_options {
	const char *format, *view, *output, *db;
};

static const struct option_spec options[] = {
	{ "format", "csv|json|markdown|har|trace|nwb", OPTION_CHOICE,
	  offsetof(struct export_options, format),
	  "the format (default: from the output file's extension, else csv)" },
	{ "view", "NAME", OPTION_TEXT, offsetof(struct export_options, view),
	  "the view whose rows to write, such as requests (default: results)" },
	{ "output,o", "FILE", OPTION_TEXT, offsetof(struct export_options, output),
	  "the file to write (default: standard output)" },
	DB_OPTION(struct export_options),
	{ 0 },
};

static int print_export(void *export, struct error *err)
{
	return export_print(export, err);
}

/* Other endings get CSV, but under these it would open in nothing. */
static int check_ending(const char *path, struct error *err)
{
	static const char *const foreign[] = {
		".html", ".xlsx", ".xls", ".ods", ".parquet", ".pdf"
	};
	for (size_t i = 0; i < ARRAY_LENGTH(foreign); i++)
		if (text_ends_with(path, foreign[i]))
			return error_input(
				err,
				"export cannot write a %s file; use .csv, or 'netbench report' for a web page",
				foreign[i]);
	return 0;
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	struct export_options settings = { .output = "-" };
	scoped_arguments struct arguments arguments = { 0 };
	scoped_selection struct selection runs = { 0 };
	if (options_parse(usage, argv, &settings, &arguments, err) < 0)
		return -1;
	scoped_db struct db *db = db_open(settings.db, DB_READ, err);
	if (!db ||
	    db_select(db, arguments.words.count ? arguments.words.items[0] : NULL, &runs, err) < 0)
		return -1;
	if (!settings.format && check_ending(settings.output, err) < 0)
		return -1;
	const char *format = settings.format ? settings.format : export_format_for(settings.output);
	struct export export = { db, &runs, format, settings.view };
	return output_file_write(settings.output, db, print_export, &export, err);
}

const struct command command_export = {
	{ "export", "[OPTION]... [SELECTOR]",
	  "Write results as CSV, JSON, Markdown, HAR or a Perfetto trace", options,
	  .example = "netbench export --format markdown\n"
		     "netbench export b3 --view requests -o requests.csv\n"
		     "netbench export 7 --format trace -o trace.json",
	  .most_words = 1 },
	run,
};
