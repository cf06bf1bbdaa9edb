#include "report/export/export.h"

#include <inttypes.h>

#include "base/text.h"
#include "record/params.h"
#include "report/export/formats.h"
#include "report/rows.h"

static const struct format {
	const char *name, *ending;
	bool has_views;
	int (*print)(const struct export *export, struct error *err); /* Without a view. */
} formats[] = {
	{ "csv", ".csv", true, NULL },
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
		return error_input(err, "--view goes with csv, json and markdown, not with %s",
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

void export_flush(struct buffer *json)
{
	/* The newline stays behind, to tell the next value that it needs a comma. */
	fputs(buffer_text(json), stdout);
	buffer_set_length(json, 0);
	buffer_add_char(json, '\n');
}

char *export_title(const struct result *result)
{
	scoped_free char *label = params_case_label(result->case_name, result->params);
	return xasprintf("run %" PRId64 ": %s", result->run_id, label);
}

static int by_number(const void *number, const void *row)
{
	int64_t wanted = *(const int64_t *)number;
	int64_t found = ((const struct connection *)row)->connection;
	return (wanted > found) - (wanted < found);
}

int64_t export_find_connection(const struct ledger *ledger, int64_t connection)
{
	const struct connection *rows = ledger->connections.items;
	const struct connection *row = rows ? bsearch(&connection, rows, ledger->connections.count,
						      sizeof *rows, by_number)
					    : NULL;
	return row ? row - rows : UNKNOWN;
}

struct endpoint export_endpoint(const char *address)
{
	struct endpoint endpoint = { "", 0 };
	const char *colon = address ? strrchr(address, ':') : NULL;
	if (!colon)
		return endpoint;
	int bracket = *address == '[' && colon[-1] == ']';
	snprintf(endpoint.host, sizeof endpoint.host, "%.*s", (int)(colon - address) - 2 * bracket,
		 address + bracket);
	endpoint.port = (int)strtol(colon + 1, NULL, 10);
	return endpoint;
}
