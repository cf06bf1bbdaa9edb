#include "report/comparison/medium.h"

#include "base/text.h"
#include "report/rows.h"

static void terminal_remark(enum tone tone, const char *lead, const char *text)
{
	print_paragraph(tone, lead, "%s", text);
}

static void terminal_lines(const struct strlist *lines)
{
	scoped_free char *text = strlist_join(lines, "\n");
	print_lines(text, (int)lines->count);
}

static void markdown_remark(enum tone tone, const char *lead, const char *text)
{
	scoped_free char *safe_lead = markdown_escape(lead ? lead : "");
	scoped_free char *safe = markdown_escape(text);
	(void)tone;
	if (lead)
		printf("- **%s** %s\n", safe_lead, safe);
	else
		printf("%s\n", safe);
}

static bool is_blank(const struct table *table, size_t column)
{
	for (size_t i = column; i < table->cells.count; i += table->columns.count)
		if (!text_equal(table->cells.items[i].text, "-"))
			return false;
	return true;
}

static void markdown_table(struct table *table)
{
	size_t columns = table->columns.count;
	scoped_free bool *shown = xcalloc(columns, sizeof *shown);
	if (!columns)
		return;
	for (size_t i = 0; i < columns; i++) {
		shown[i] = !table->columns.items[i].spare || !is_blank(table, i);
		if (shown[i])
			printf("| %s ", table->columns.items[i].heading);
	}
	puts("|");
	for (size_t i = 0; i < columns; i++)
		if (shown[i])
			printf("|---%s", table->columns.items[i].align == ALIGN_RIGHT ? ":" : "");
	puts("|");
	for (size_t i = 0; i < table->cells.count; i++) {
		const struct table_cell *cell = &table->cells.items[i];
		scoped_free char *safe = markdown_escape(cell->text);
		const char *stress = cell->tone == TONE_BAD ? "**" : "";
		if (shown[i % columns])
			printf("| %s%s%s ", stress, safe, stress);
		if ((i + 1) % columns == 0)
			puts("|");
	}
}

/* As an indented code block inside a list item, which no text can close. */
static void markdown_lines(const struct strlist *lines)
{
	putchar('\n');
	array_each(line, lines) {
		scoped_free char *safe = text_printable(*line, KEEP_ONE_LINE);
		printf("      %s\n", safe);
	}
	putchar('\n');
}

static const struct medium media[] = {
	{ "table", terminal_remark, table_print, terminal_lines },
	{ "markdown", markdown_remark, markdown_table, markdown_lines },
};

const struct medium *medium_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(media); i++)
		if (text_equal(name, media[i].name))
			return &media[i];
	return media;
}
