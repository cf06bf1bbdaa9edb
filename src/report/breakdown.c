#include "report/breakdown.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "record/activity.h"
#include "record/profile_rows.h"
#include "report/table.h"

#define SEPARATOR " · "
#define LEAST_SHARE 0.02	 /* Of an activity or a library that is named. */
#define LEAST_UNPLACED_SHARE 0.1 /* Of the bytes. */
#define LEAST_SOURCE_COLUMNS 20

static const struct {
	size_t most_lines;
	double least_share; /* Of the time or of the peak memory, for a line to be listed. */
} lengths[] = {
	[BREAKDOWN_BRIEF] = { 3, 0.1 },
	[BREAKDOWN_USUAL] = { 10, 0.01 },
	[BREAKDOWN_WHOLE] = { SIZE_MAX, 0 },
};

struct part { /* Of a whole that is listed largest first. */
	const char *name;
	double size;
};

static int largest_first(const void *a, const void *b)
{
	const struct part *left = a, *right = b;
	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return strcmp(left->name, right->name);
}

char *breakdown_of_time(const struct result *result)
{
	struct part parts[ACTIVITY_COUNT];
	struct buffer text = { 0 };
	double share;
	if (!result->time_spent.count || !(result->figures.wall_s > 0))
		return NULL;
	for (enum activity each = 0; each < ACTIVITY_COUNT; each++)
		parts[each] = (struct part){ activity_words(each, result),
					     result_activity_s(result, each) };
	qsort(parts, ACTIVITY_COUNT, sizeof *parts, largest_first);
	const struct profile_row *library = result_top_library(result, &share);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
		if (i && parts[i].size < LEAST_SHARE * result->figures.wall_s)
			break;
		buffer_printf(&text, "%s%s %s", i ? SEPARATOR : "", parts[i].name,
			      format_seconds(parts[i].size).text);
		if (library && parts[i].name == activity_words(ACTIVITY_COMPUTE, result))
			buffer_printf(&text, " (%s %.0f%%)", library->name, 100 * share);
	}
	return buffer_take(&text);
}

char *breakdown_of_libraries(const struct result *result)
{
	ARRAY(struct part) parts = { 0 };
	scoped_buffer struct buffer text = { 0 };
	array_each(row, &result->profile) {
		double share = text_equal(row->kind, PROFILE_LIBRARY)
				       ? result_library_share(result, row)
				       : NAN;
		if (share >= LEAST_SHARE)
			*array_push(&parts) = (struct part){ row->name, share };
	}
	array_sort(&parts, largest_first);
	array_each(part, &parts)
		buffer_printf(&text, "%s%s %.0f%%", text.length ? SEPARATOR : "", part->name,
			      100 * part->size);
	array_free(&parts);
	if (!text.length)
		return NULL;
	return xasprintf("%s (%s %s samples)", text.data,
			 text_equal(result->cpu_sampler, "perf") ? "from" : "estimated from",
			 format_count(result->cpu_samples).text);
}

struct line {
	const struct profile_row *time, *memory; /* At most one is NULL. */
	double weight; /* Its share of the time or of the peak memory, whichever is larger. */
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

static const struct profile_row *row_of(const struct line *line)
{
	return line->time ? line->time : line->memory;
}

static int heaviest_first(const void *a, const void *b)
{
	const struct line *left = a, *right = b;
	return largest_first(&(struct part){ row_of(left)->name, left->weight },
			     &(struct part){ row_of(right)->name, right->weight });
}

static int longest_first(const void *a, const void *b)
{
	const struct line *left = a, *right = b;
	double left_s = left->time ? left->time->seconds : 0,
	       right_s = right->time ? right->time->seconds : 0;
	return left_s != right_s ? (left_s > right_s ? -1 : 1) : heaviest_first(a, b);
}

/* A line that made requests is worth listing however quick they were. */
static double weigh(const struct line *line, const struct result *result)
{
	double weight = 0;
	if (line->time && result->profile_samples >= PROFILE_FEWEST_SAMPLES)
		weight = profile_row_after_startup_s(line->time) / result->figures.wall_s;
	if (line->time && line->time->requests > 0)
		weight = fmax(weight,
			      (double)line->time->requests / (double)result->figures.requests / 2);
	if (line->memory && result->peak_rss_bytes > 0)
		weight = fmax(weight, (double)line->memory->bytes / (double)result->peak_rss_bytes);
	return weight;
}

static void gather_lines(const struct result *result, struct lines *lines)
{
	struct map places = { 0 }; /* From a site to its place in the list, plus 1. */
	array_each(row, &result->profile) {
		bool is_memory = text_equal(row->kind, PROFILE_MEMORY);
		if (!is_memory && !text_equal(row->kind, PROFILE_LINE))
			continue;
		struct map_entry *entry = map_put(&places, row->name, strlen(row->name));
		if (!entry->value) {
			*array_push(lines) = (struct line){ 0 };
			entry->value = (void *)lines->count;
		}
		struct line *line = &lines->items[(size_t)entry->value - 1];
		*(is_memory ? &line->memory : &line->time) = row;
		line->weight = weigh(line, result);
	}
	map_free(&places);
	array_sort(lines, heaviest_first);
}

static void add_line(struct table *table, const struct line *line, const struct result *result)
{
	const struct profile_row *row = row_of(line), *time = line->time;
	scoped_free char *place = row->source ? site_place(row->name) : xstrdup(row->name);
	bool is_timed = time && result->profile_samples >= PROFILE_FEWEST_SAMPLES;
	table_cell(table, TONE_PLAIN, "%s", place);
	table_cell(table, TONE_DIM, "%s", text_or_empty(row->source));
	table_cell(table, TONE_PLAIN, "%s", is_timed ? format_seconds(time->seconds).text : "");
	table_cell(table, TONE_PLAIN, "%s",
		   time && time->requests > 0 ? format_count(time->requests).text : "");
	table_cell(table, TONE_PLAIN, "%s",
		   time && time->bytes > 0 ? format_bytes((double)time->bytes).text : "");
	table_cell(table, TONE_PLAIN, "%s%s", line->memory ? "+" : "",
		   line->memory ? format_bytes((double)line->memory->bytes).text : "");
}

/* An access gets no line rather than a doubtful one, which the columns must not hide. */
static void add_unplaced(struct table *table, const struct result *result)
{
	const struct figures *all = &result->figures;
	int64_t all_bytes = MAX(all->body_bytes_down, 0) + MAX(all->body_bytes_up, 0) +
			    MAX(all->file_bytes_read, 0) + MAX(all->file_bytes_written, 0);
	int64_t requests = all->requests, bytes = all_bytes;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_LINE)) {
			requests -= MAX(row->requests, 0);
			bytes -= MAX(row->bytes, 0);
		}
	if (requests <= 0 && (double)bytes <= LEAST_UNPLACED_SHARE * (double)all_bytes)
		return;
	struct amount count = format_count(requests), size = format_bytes((double)bytes);
	const char *cells[] = { "(line not known)",	    "", "", requests > 0 ? count.text : "",
				bytes > 0 ? size.text : "", "" };
	for (size_t i = 0; i < ARRAY_LENGTH(cells); i++)
		table_cell(table, TONE_DIM, "%s", cells[i]);
}

void breakdown_of_lines(const struct result *result, enum breakdown_length length,
			struct table *table)
{
	static const char *const figures[] = { "time", "requests", "bytes", "memory added" };
	struct lines lines = { 0 };
	gather_lines(result, &lines);
	table_column(table, "line", ALIGN_LEFT)->least_width = LEAST_SOURCE_COLUMNS;
	struct table_column *source = table_column(table, "", ALIGN_LEFT);
	source->least_width = LEAST_SOURCE_COLUMNS;
	source->spare = ARRAY_LENGTH(figures) + 1;
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
		table_column(table, figures[i], ALIGN_RIGHT)->spare = (int)i + 1;
	size_t listed = 0;
	while (listed < MIN(lines.count, lengths[length].most_lines) &&
	       lines.items[listed].weight >= lengths[length].least_share)
		listed++;
	lines.count = listed;
	array_sort(&lines, longest_first);
	array_each(line, &lines)
		add_line(table, line, result);
	if (listed)
		add_unplaced(table, result);
	array_free(&lines);
}

char *breakdown_of_sampling(const struct result *result)
{
	double gil_held = result_figure(result, FIGURE_GIL_HELD);
	struct amount samples = format_count(result->profile_samples);
	if (result->profile_samples == UNKNOWN)
		return NULL;
	if (result->profile_samples < PROFILE_FEWEST_SAMPLES)
		return xasprintf(
			"The run was too short for a profile by line: it gave only %s sample%s.",
			samples.text, plural(result->profile_samples));
	if (isnan(gil_held))
		return xasprintf("The profile has %s samples.", samples.text);
	return xasprintf("The profile has %s samples. Python's GIL was held in %.0f%% of them.",
			 samples.text, 100 * gil_held);
}

void breakdown_print(const struct result *result, enum breakdown_length length)
{
	bool brief = length == BREAKDOWN_BRIEF;
	scoped_free char *time = breakdown_of_time(result);
	scoped_free char *libraries = brief ? NULL : breakdown_of_libraries(result);
	scoped_free char *sampling = brief ? NULL : breakdown_of_sampling(result);
	scoped_table struct table lines = { .indent = 2 };
	breakdown_of_lines(result, length, &lines);
	if (time) {
		putchar('\n');
		print_paragraph(TONE_BOLD, BREAKDOWN_HEADING ":", "%s", time);
	}
	if (libraries)
		print_paragraph(TONE_BOLD, "CPU time by library:", "%s", libraries);
	if (sampling)
		print_paragraph(TONE_DIM, NULL, "%s", sampling);
	if (lines.cells.count) {
		putchar('\n');
		table_print(&lines);
	}
}
