#include "report/export/export.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"

struct export_options {
	const char *format, *view, *output, *db;
};

static const struct option_spec options[] = {
	{ "format", "csv|json|markdown|har|trace|nwb", OPTION_CHOICE,
	  offsetof(struct export_options, format), "default: by the ending of the file, else csv" },
	{ "view", "NAME", OPTION_TEXT, offsetof(struct export_options, view),
	  "the rows to write, such as requests (default: results)" },
	{ "output,o", "FILE", OPTION_TEXT, offsetof(struct export_options, output),
	  "the file to write (default: standard output)" },
	DB_OPTION(struct export_options),
	{ 0 },
};

static int copy_draft(FILE *draft, const char *path, struct error *err)
{
	char block[1 << 16];
	scoped_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_input(err, "cannot create %s: %m", path);
	bool copied = fseek(draft, 0, SEEK_SET) == 0;
	while (copied && !feof(draft)) {
		size_t length = fread(block, 1, sizeof block, draft);
		copied = !ferror(draft) && write_all(fd, block, length) == 0;
	}
	return copied ? 0 : error_system(err, "cannot write %s: %m", path);
}

/* By way of a draft, so that an export that is refused leaves the file as it was. */
static int export_to_file(const struct export *export, const char *path, struct error *err)
{
	if (db_is_results_file(export->db, path))
		return error_input(err, "%s holds the results; give -o another file", path);
	scoped_stream FILE *draft = tmpfile();
	scoped_fd int original = dup(STDOUT_FILENO);
	if (!draft || original < 0 || dup2(fileno(draft), STDOUT_FILENO) < 0)
		return error_system(err, "cannot make a temporary file: %m");
	int outcome = export_print(export, err);
	if ((fflush(stdout) != 0 || ferror(stdout)) && outcome == 0)
		outcome = error_system(err, "cannot write a temporary file: %m");
	dup2(original, STDOUT_FILENO);
	return outcome < 0 ? -1 : copy_draft(draft, path, err);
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
				"export writes no %s file; use .csv, or 'netbench report' for a page",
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
	return text_equal(settings.output, "-") ? export_print(&export, err)
						: export_to_file(&export, settings.output, err);
}

const struct command command_export = {
	{ "export", "[OPTION]... [SELECTOR]",
	  "Write runs for a spreadsheet, an issue, a browser's tools or Perfetto", options,
	  .example = "netbench export --format markdown\n"
		     "netbench export b3 --view requests -o requests.csv\n"
		     "netbench export 7 --format trace -o trace.json",
	  .most_words = 1 },
	run,
};
