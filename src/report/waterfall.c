/*
 * Time runs across, and the accesses run down in order of start, several to a row if need be. So
 * serial ones make a staircase, and concurrent ones a block. Files have rows below the requests.
 */
#include "report/waterfall.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "record/access.h"
#include "report/table.h"

#define MOST_ROWS 8
#define MOST_MIXED_ROWS 5 /* For each source, in a run that has both. */
#define FILE_LABEL "file "
#define LEAST_COLUMNS 24
#define MARGIN_COLUMNS 14 /* The indent, two gaps, and a size. */

struct axis {
	double from_s, to_s;
	size_t columns;
};

struct slot { /* One character of a row. */
	double waiting_s, receiving_s;
	bool used, failed;
};

static size_t column_at(const struct axis *axis, double time_s)
{
	double column =
		(time_s - axis->from_s) / (axis->to_s - axis->from_s) * (double)axis->columns;
	return (size_t)fmin(fmax(column, 0), (double)axis->columns - 1);
}

/* How much of the interval lies in the column. */
static double overlap_s(const struct axis *axis, size_t column, double from_s, double to_s)
{
	double width_s = (axis->to_s - axis->from_s) / (double)axis->columns;
	double left_s = axis->from_s + width_s * (double)column;
	return fmax(fmin(to_s, left_s + width_s) - fmax(from_s, left_s), 0);
}

static void plot(struct slot *slots, const struct axis *axis, const struct access *access)
{
	double answer_s = access->start_s + access->wait_s;
	size_t last = column_at(axis, access->end_s);
	for (size_t i = column_at(axis, access->start_s); i <= last; i++) {
		slots[i].used = true;
		slots[i].waiting_s += overlap_s(axis, i, access->start_s, answer_s);
		slots[i].receiving_s += overlap_s(axis, i, answer_s, access->end_s);
	}
	slots[last].failed |= access->failed;
}

static const char *slot_glyph(const struct slot *slot)
{
	if (!slot->used)
		return " ";
	return slot->failed ? "×" : slot->waiting_s > slot->receiving_s ? "░" : "█";
}

/* Takes the accesses from `first` up to `end` from the cursor. */
static void add_row(struct table *table, const struct axis *axis, struct access_cursor *cursor,
		    const char *label, size_t first, size_t end)
{
	struct slot slots[PAGE_COLUMNS] = { 0 };
	scoped_buffer struct buffer bar = { 0 };
	struct access access;
	double bytes = 0;
	bool exact = true;
	for (size_t i = first; i < end && access_next(cursor, &access); i++) {
		plot(slots, axis, &access);
		bytes += (double)access.bytes;
		exact &= !access.request || access.request->exact;
	}
	for (size_t i = 0; i < axis->columns; i++)
		buffer_add_text(&bar, slot_glyph(&slots[i]));
	if (end - first > 1)
		table_cell(table, TONE_DIM, "%s%zu-%zu", label, first + 1, end);
	else
		table_cell(table, TONE_DIM, "%s%zu", label, end);
	table_cell(table, TONE_PLAIN, "%s", buffer_text(&bar));
	table_cell(table, TONE_DIM, "%s%s", exact ? "" : "~", format_bytes(bytes).text);
}

static void add_rows(struct table *table, const struct axis *axis, const struct result *result,
		     enum access_source source, bool mixed)
{
	struct access_cursor cursor = { result, source };
	size_t count = access_count(result, source);
	size_t rows = MIN(count, mixed ? MOST_MIXED_ROWS : MOST_ROWS);
	for (size_t row = 0; row < rows; row++)
		add_row(table, axis, &cursor, mixed && source == SOURCE_FILE ? FILE_LABEL : "",
			count * row / rows, count * (row + 1) / rows);
}

static void add_caption(struct table *table, const char *name, const struct buffer *text)
{
	table_cell(table, TONE_DIM, "%s", name);
	table_cell(table, TONE_DIM, "%s", buffer_text(text));
	table_cell(table, TONE_DIM, "%s", "");
}

static void pad_to(struct buffer *line, size_t column, const char *filler)
{
	for (size_t width = text_width(buffer_text(line)); width < column; width++)
		buffer_add_text(line, filler);
}

static void add_phases(struct table *table, const struct axis *axis, const struct result *result)
{
	scoped_buffer struct buffer line = { 0 };
	size_t shown = 0;
	array_each(span, &result->spans) {
		bool is_last = span + 1 == result->spans.items + result->spans.count;
		size_t from = column_at(axis, span->start_s);
		size_t to = is_last || span[1].start_s >= axis->to_s
				    ? axis->columns
				    : column_at(axis, span[1].start_s);
		if (span->start_s >= axis->to_s || to <= from)
			continue;
		scoped_free char *name =
			text_printable(result->phases.items[span->phase].phase, KEEP_ONE_LINE);
		pad_to(&line, from, " ");
		buffer_printf(&line, "|%s", text_width(name) < to - from ? name : "");
		shown++;
	}
	if (shown > 1)
		add_caption(table, "phase", &line);
}

static void add_axis(struct table *table, const struct axis *axis)
{
	scoped_buffer struct buffer line = { 0 };
	struct amount end = format_seconds(axis->to_s);
	buffer_printf(&line, "%s ", format_seconds(axis->from_s).text);
	pad_to(&line, axis->columns - MIN(text_width(end.text) + 1, axis->columns), "─");
	buffer_printf(&line, " %s", end.text);
	add_caption(table, "", &line);
}

static struct axis axis_for(const struct result *result, bool mixed)
{
	struct axis axis = { NAN, NAN, 0 };
	access_extent_in_time(result, &axis.from_s, &axis.to_s);
	size_t digits = (size_t)snprintf(NULL, 0, "%zu", access_count(result, SOURCE_ANY));
	size_t label_columns = 2 * digits + 1 + (mixed ? strlen(FILE_LABEL) : 0);
	size_t margin = MARGIN_COLUMNS + MAX(label_columns, strlen("phase"));
	size_t room = MIN(terminal_columns(stdout), PAGE_COLUMNS);
	axis.columns = MAX(room, margin + LEAST_COLUMNS) - margin;
	return axis;
}

void waterfall_print(const struct result *result)
{
	bool has_requests = access_count(result, SOURCE_HTTP);
	bool mixed = has_requests && access_count(result, SOURCE_FILE);
	struct axis axis = axis_for(result, mixed);
	if (access_count(result, SOURCE_ANY) < 2 || !(axis.to_s > axis.from_s))
		return;
	scoped_table struct table table = { .indent = 2 };
	table_column(&table, "", ALIGN_RIGHT);
	table_column(&table, "", ALIGN_LEFT);
	table_column(&table, "", ALIGN_RIGHT);
	add_rows(&table, &axis, result, SOURCE_HTTP, mixed);
	add_rows(&table, &axis, result, SOURCE_FILE, mixed);
	add_phases(&table, &axis, result);
	add_axis(&table, &axis);
	if (has_requests)
		print_heading("Waterfall (░ waiting, █ receiving%s, × failed)",
			      mixed ? " or using a file" : "");
	else
		print_heading("Waterfall (█ reading or writing a file)");
	table_print(&table);
}
