/* Prints rows from the database as a table, CSV, JSON or Markdown. */
#pragma once

#include <stdio.h>

#include "base/strlist.h"
#include "db/rows.h"
#include "report/table.h"

struct row_printer {
	struct row_sink sink; /* Pass this to the database. */
	const struct row_format *format;
	FILE *out;
	bool is_terminal;
	struct strlist names;
	struct table table;
	size_t rows;
};

/* `format` is "table" (always on stdout), "csv", "json" or "markdown". */
void row_printer_start(struct row_printer *printer, const char *format, FILE *out);
/* Prints what was held back, if a header came, and frees the printer. */
void row_printer_finish(struct row_printer *printer);
