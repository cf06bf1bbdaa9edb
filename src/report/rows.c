#include "report/rows.h"

#include "base/json.h"
#include "base/terminal.h"
#include "base/text.h"
#include "report/markdown.h"

#define TABLE_LEAST_WIDTH 24

struct row_format {
	const char *name;
	void (*header)(struct row_printer *printer);
	void (*cell)(struct row_printer *printer, size_t column, struct cell cell);
	const char *row_end;
	void (*end)(struct row_printer *printer);
};

static void table_header(struct row_printer *printer)
{

	array_each(name, &printer->names)
		table_column(&printer->table, *name, ALIGN_LEFT)->least_width =
			printer->is_terminal ? TABLE_LEAST_WIDTH : 0;
}

static void table_add(struct row_printer *printer, size_t column, struct cell cell)
{
	if (cell.type == CELL_NUMBER)
		printer->table.columns.items[column].align = ALIGN_RIGHT;
	if (cell.type == CELL_NULL)
		table_cell(&printer->table, TONE_DIM, "NULL");
	else if (cell.type == CELL_NUMBER &&
		 strchr(cell.text, '.')) /* The last digits are noise. */
		table_cell(&printer->table, TONE_PLAIN, "%.12g", strtod(cell.text, NULL));
	else
		table_cell(&printer->table, TONE_PLAIN, "%s", cell.text);
}

static void table_end(struct row_printer *printer)
{
	table_print(&printer->table);
}

/* RFC 4180. An apostrophe keeps a spreadsheet from running text as a formula. */
static void csv_cell(struct row_printer *printer, size_t column, struct cell cell)
{
	if (column)
		fputc_unlocked(',', printer->out);
	if (cell.type != CELL_TEXT) {
		fputs_unlocked(cell.text, printer->out);
		return;
	}
	scoped_free char *printable =
		printer->is_terminal ? text_printable(cell.text, KEEP_LINES) : NULL;
	const char *safe = printable ? printable : cell.text;
	char first = safe[strspn(safe, " \n")];
	bool formula = first && strchr("=+-@\t\r", first);
	if (!formula && !strpbrk(safe, ",;\t\"\r\n")) {
		fputs_unlocked(safe, printer->out);
		return;
	}
	scoped_free char *text = text_replace(safe, "\"", "\"\"");
	fprintf(printer->out, "\"%s%s\"", formula ? "'" : "", text);
}

static void names_as_row(struct row_printer *printer)
{
	for (size_t i = 0; i < printer->names.count; i++)
		printer->format->cell(printer, i,
				      (struct cell){ CELL_TEXT, printer->names.items[i] });
	fputs(printer->format->row_end, printer->out);
}

static void json_header(struct row_printer *printer)
{
	fputc('[', printer->out);
}

static void json_cell(struct row_printer *printer, size_t column, struct cell cell)
{
	scoped_buffer struct buffer out = { 0 };
	buffer_add_text(&out, column ? ", " : printer->rows ? ",\n  {" : "\n  {");
	json_add_string(&out, printer->names.items[column]);
	buffer_add_text(&out, ": ");
	if (cell.type == CELL_TEXT)
		json_add_string(&out, cell.text);
	else
		buffer_add_text(&out, cell.type == CELL_NULL ? "null" : cell.text);
	fputs(out.data, printer->out);
}

static void json_end(struct row_printer *printer)
{
	fputs(printer->rows ? "\n]\n" : "]\n", printer->out);
}

static void markdown_cell(struct row_printer *printer, size_t column, struct cell cell)
{
	scoped_free char *text = markdown_escape(cell.text);
	fprintf(printer->out, "%s %s |", column ? "" : "|", text);
}

static void markdown_header(struct row_printer *printer)
{
	names_as_row(printer);
	for (size_t i = 0; i < printer->names.count; i++)
		fputs("|---", printer->out);
	fputs("|\n", printer->out);
}

static const struct row_format formats[] = {
	{ "table", table_header, table_add, "", table_end },
	{ "csv", names_as_row, csv_cell, "\n", NULL },
	{ "json", json_header, json_cell, "}", json_end },
	{ "markdown", markdown_header, markdown_cell, "\n", NULL },
};

static void on_header(void *user, const char *const *names, size_t count)
{
	struct row_printer *printer = user;
	for (size_t i = 0; i < count; i++)
		strlist_add(&printer->names, names[i]);
	printer->format->header(printer);
}

static void on_row(void *user, const struct cell *cells, size_t count)
{
	struct row_printer *printer = user;
	for (size_t i = 0; i < count; i++)
		printer->format->cell(printer, i, cells[i]);
	fputs(printer->format->row_end, printer->out);
	printer->rows++;
}

void row_printer_start(struct row_printer *printer, const char *format, FILE *out)
{
	*printer = (struct row_printer){ .sink = { on_header, on_row, printer },
					 .format = formats,
					 .out = out,
					 .is_terminal = terminal_is_live(out) };
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (text_equal(format, formats[i].name))
			printer->format = &formats[i];
}

void row_printer_finish(struct row_printer *printer)
{
	if (printer->names.count && printer->format->end)
		printer->format->end(printer);
	table_free(&printer->table);
	strlist_free(&printer->names);
}
