#include "report/export/export.h"

#include "base/text.h"
#include "report/export/formats.h"
#include "report/rows.h"

static const struct format {
	const char *name, *ending;
	bool has_views;
	int (*print)(const struct export *export, struct error *err); /* Without a view. */
} formats[] = {
	{ "csv", ".csv", true, NULL },
	{ "trace", ".trace.json", false, export_trace }, /* Before the ending that it ends in. */
	{ "json", ".json", true, NULL },
	{ "markdown", ".md", true, export_markdown },
	{ "har", ".har", false, export_har },
	{ "trace", ".trace", false, export_trace },
	{ "nwb", NULL, false, export_nwb },
};

const char *export_format_for(const char *path)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (formats[i].ending && text_ends_with(path, formats[i].ending))
			return formats[i].name;
	return formats[0].name;
}

int export_print(const struct export *export, struct error *err)
{
	const struct format *format = formats;
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (text_equal(export->format, formats[i].name))
			format = &formats[i];
	if (export->view && !format->has_views)
		return error_input(err, "--view works with csv, json and markdown, not with %s",
				   format->name);
	if (!export->view && format->print)
		return format->print(export, err);
	struct row_printer printer;
	row_printer_start(&printer, format->name, stdout);
	int outcome = db_view_rows(export->db, export->view ? export->view : "results",
				   export->runs, &printer.sink, err);
	row_printer_finish(&printer);
	return outcome;
}
