#include "report/markdown.h"

#include <ctype.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"

char *markdown_escape(const char *text)
{
	scoped_free char *line = text_printable(text, KEEP_ONE_LINE);
	struct buffer out = { 0 };
	for (const char *at = line; *at; at++) {
		bool inside_word = *at == '_' && at > line && isalnum((unsigned char)at[-1]) &&
				   isalnum((unsigned char)at[1]);
		if (!inside_word && strchr("\\`*_[]<>|&~$", *at))
			buffer_add_char(&out, '\\');
		buffer_add_char(&out, *at);
	}
	return buffer_take(&out);
}

void markdown_remark(enum tone tone, const char *lead, const char *text)
{
	scoped_free char *safe_lead = markdown_escape(text_or_empty(lead));
	scoped_free char *safe = markdown_escape(text);
	(void)tone;
	if (lead)
		printf("- **%s** %s\n", safe_lead, safe);
	else
		printf("%s\n", safe);
}

void markdown_table(struct table *table)
{
	size_t columns = table->columns.count;
	scoped_free bool *shown = xcalloc(columns, sizeof *shown);
	if (!columns)
		return;
	for (size_t i = 0; i < columns; i++) {
		shown[i] = !table_column_is_needless(table, i);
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
void markdown_lines(const struct strlist *lines)
{
	putchar('\n');
	array_each(line, lines) {
		scoped_free char *safe = text_printable(*line, KEEP_ONE_LINE);
		printf("      %s\n", safe);
	}
	putchar('\n');
}
