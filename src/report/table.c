#include "report/table.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/strlist.h"
#include "base/terminal.h"
#include "base/text.h"

#define GAP 2
#define LEFT_OUT ((size_t)-1)

static void print_toned(enum tone tone, const char *text)
{
	static const char *const codes[] = { [TONE_BOLD] = "1",
					     [TONE_DIM] = "2",
					     [TONE_GOOD] = "32",
					     [TONE_WARN] = "33",
					     [TONE_BAD] = "1;31" };
	if (tone != TONE_PLAIN && *text && terminal_has_colour(stdout))
		printf("\033[%sm%s\033[0m", codes[tone], text);
	else
		fputs(text, stdout);
}

static char *format_printable(const char *format, va_list args)
{
	scoped_free char *text = NULL;
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	return text_printable(text_or_empty(text), KEEP_ONE_LINE);
}

struct table_column *table_column(struct table *table, const char *heading, enum align align)
{
	struct table_column *column = array_push(&table->columns);
	column->heading = text_printable(heading, KEEP_ONE_LINE);
	column->align = align;
	column->width = text_width(column->heading);
	return column;
}

void table_cell(struct table *table, enum tone tone, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = format_printable(format, args);
	va_end(args);
	struct table_column *column =
		&table->columns.items[table->cells.count % table->columns.count];
	column->width = MAX(column->width, text_width(text));
	*array_push(&table->cells) = (struct table_cell){ text, tone };
}

size_t table_width(struct table *table)
{
	size_t width = (size_t)table->indent;
	array_each(column, &table->columns)
		width += column->width == LEFT_OUT ? 0 : column->width + GAP - column->hugs;
	return width > GAP ? width - GAP : 0;
}

bool table_column_is_needless(const struct table *table, size_t column)
{
	if (!table->columns.items[column].spare)
		return false;
	for (size_t i = column; i < table->cells.count; i += table->columns.count)
		if (*table->cells.items[i].text && !text_equal(table->cells.items[i].text, "-"))
			return false;
	return true;
}

/* Whether cutting the column to this width would make two different cells look the same. */
static bool cut_confuses(const struct table *table, size_t column, size_t width)
{
	struct map whole_texts = { 0 };
	bool confuses = false;
	for (size_t i = column; !confuses && i < table->cells.count; i += table->columns.count) {
		char *whole = table->cells.items[i].text;
		scoped_free char *cut = text_shorten(whole, width);
		struct map_entry *entry = map_put(&whole_texts, cut, strlen(cut));
		confuses = entry->value && !text_equal(entry->value, whole);
		entry->value = whole;
	}
	map_free(&whole_texts);
	return confuses;
}

static void keep_cells_distinct(struct table *table, size_t index)
{
	struct table_column *column = &table->columns.items[index];
	while (column->least_width && column->least_width < column->width &&
	       cut_confuses(table, index, column->least_width))
		column->least_width += column->least_width / 8 + 1;
}

/* With a `room` of 0, only the needless columns go. */
static void fit(struct table *table, size_t room)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (table_column_is_needless(table, i))
			table->columns.items[i].width = LEFT_OUT;
	if (!room || table_width(table) <= room)
		return;
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].width != LEFT_OUT)
			keep_cells_distinct(table, i);
	while (table_width(table) > room) {
		struct table_column *sparest = NULL, *widest = NULL;
		array_each(column, &table->columns) {
			if (column->width == LEFT_OUT)
				continue;
			if (column->spare > (sparest ? sparest->spare : 0))
				sparest = column;
			if (column->least_width && column->width > column->least_width &&
			    (!widest || column->width > widest->width))
				widest = column;
		}
		if (widest)
			widest->width--;
		else if (sparest)
			sparest->width = LEFT_OUT;
		else
			return;
	}
}

/* Padding is owed rather than printed, so that no line ends in spaces. */
static void print_cell(const struct table_column *column, struct table_cell cell, size_t *owed)
{
	if (column->width == LEFT_OUT)
		return;
	scoped_free char *text = text_shorten(cell.text, column->width);
	size_t padding = column->width - text_width(text);
	*owed += (column->align == ALIGN_RIGHT ? padding : 0) - column->hugs;
	if (*text) {
		printf("%*s", (int)*owed, "");
		print_toned(cell.tone, text);
		*owed = 0;
	}
	*owed += GAP + (column->align == ALIGN_LEFT ? padding : 0);
}

void table_print(struct table *table)
{
	size_t owed = (size_t)table->indent, count = table->columns.count;
	bool headed = false;
	fit(table, terminal_stated_columns(stdout));
	array_each(column, &table->columns) {
		print_cell(column, (struct table_cell){ column->heading, TONE_BOLD }, &owed);
		headed |= *column->heading != '\0';
	}
	if (headed)
		putchar('\n');
	for (size_t row = 0; count && row + count <= table->cells.count; row += count) {
		owed = (size_t)table->indent;
		for (size_t i = 0; i < count; i++)
			print_cell(&table->columns.items[i], table->cells.items[row + i], &owed);
		putchar('\n');
	}
}

void table_free(struct table *table)
{
	array_each(column, &table->columns)
		free(column->heading);
	array_each(cell, &table->cells)
		free(cell->text);
	array_free(&table->columns);
	array_free(&table->cells);
}

static size_t unit_length(const char *text)
{
	static const char *const units[] = { " s", " ms", " µs", " B", " kB", " MB", " GB", " TB" };
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (text_starts_with(text, units[i]) && strchr(" .,;:)/", text[strlen(units[i])]))
			return 1 + strcspn(text + 1, " ");
	return 0;
}

/* A command to type stays on one line, so that it can be copied, and a number keeps its unit. */
static size_t unbroken_length(const char *text)
{
	size_t length = strcspn(text, " ");
	if (text_starts_with(text, "See: "))
		return strlen(text);
	return length +
	       (length && isdigit((uint8_t)text[length - 1]) ? unit_length(text + length) : 0);
}

void print_paragraph(enum tone tone, const char *lead, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	scoped_free char *text = format_printable(format, args);
	va_end(args);
	scoped_free char *safe_lead = text_printable(text_or_empty(lead), KEEP_ONE_LINE);
	size_t room = MIN(terminal_columns(stdout), PAGE_COLUMNS), used = text_width(safe_lead);
	print_toned(tone, safe_lead);
	for (const char *at = text; *at; at += strspn(at, " ")) {
		scoped_free char *word = xstrndup(at, unbroken_length(at));
		size_t width = text_width(word);
		if (used && used + 1 + width > room)
			used = (size_t)printf("\n%*s", (int)strspn(safe_lead, " ") + 1, "") - 1;
		used += width + (size_t)printf("%s", used ? " " : "");
		print_toned(lead ? TONE_PLAIN : tone, word);
		at += strlen(word);
	}
	putchar('\n');
}

void print_heading(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	scoped_free char *text = format_printable(format, args);
	va_end(args);
	putchar('\n');
	print_toned(TONE_BOLD, text);
	putchar('\n');
}

static void print_omitted(size_t count)
{
	scoped_free char *text = xasprintf("  … %zu more line%s", count, count == 1 ? "" : "s");
	print_toned(TONE_DIM, text);
	putchar('\n');
}

void print_lines(const char *text, int most)
{
	scoped_free char *unix_lines = text_replace(text, "\r\n", "\n");
	scoped_free char *redrawn = text_replace(unix_lines, "\r", "\n"); /* A progress bar. */
	scoped_free char *safe = text_printable(redrawn, KEEP_LINES);
	scoped_strlist struct strlist lines = { 0 };
	strlist_split(&lines, safe, '\n');
	size_t count = lines.count - !*lines.items[lines.count - 1];
	size_t shown = MIN(count, (size_t)abs(most)), first = most < 0 ? count - shown : 0;
	if (first)
		print_omitted(first);
	for (size_t i = first; i < first + shown; i++) {
		scoped_free char *line = text_shorten(lines.items[i], 3 * PAGE_COLUMNS);
		printf("  %s\n", line);
	}
	if (first + shown < count)
		print_omitted(count - shown);
}
