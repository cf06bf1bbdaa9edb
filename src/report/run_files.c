#include "report/run_files.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "record/access.h"
#include "report/table.h"

#define MOST_FILES 5
#define LAST_ACCESSES 4
#define LEAST_PATH_COLUMNS 24

static int busiest_first(const void *a, const void *b)
{
	const struct file *left = *(const struct file *const *)a,
			  *right = *(const struct file *const *)b;
	double left_bytes = (double)left->bytes_read + (double)left->bytes_written;
	double right_bytes = (double)right->bytes_read + (double)right->bytes_written;
	if (left_bytes != right_bytes)
		return left_bytes > right_bytes ? -1 : 1;
	return (left > right) - (left < right);
}

const struct file **data_files_by_bytes(const struct ledger *ledger, size_t *count)
{
	const struct file **files = xcalloc(ledger->files.count + 1, sizeof(const struct file *));
	*count = 0;
	array_each(file, &ledger->files)
		if (!file->is_code)
			files[(*count)++] = file;
	qsort(files, *count, sizeof(const struct file *), busiest_first);
	return files;
}

/* A column that is empty for every file is left out. */
static void add_pair(struct table *table, int64_t count, int64_t bytes)
{
	table_cell(table, TONE_PLAIN, "%s", count > 0 ? format_count(count).text : "");
	table_cell(table, TONE_PLAIN, "%s", count > 0 ? format_bytes((double)bytes).text : "");
}

static void add_file(struct table *table, const struct file *file)
{
	table_cell(table, TONE_PLAIN, "%s", file->path);
	table_cell(table, TONE_PLAIN, "%s", format_count(file->opens).text);
	table_cell(table, TONE_WARN, "%s",
		   file->failed_opens > 0 ? format_count(file->failed_opens).text : "");
	add_pair(table, file->reads, file->bytes_read);
	table_cell(table, TONE_PLAIN, "%s",
		   file->reads > 0 ? format_bytes((double)file->distinct_bytes_read).text : "");
	add_pair(table, file->writes, file->bytes_written);
	table_cell(table, TONE_PLAIN, "%s", file->io_s > 0 ? format_seconds(file->io_s).text : "");
	table_cell(table, TONE_WARN, "%s", file->mapped ? "mapped" : "");
}

static void print_files(const struct ledger *ledger, bool whole)
{
	static const struct {
		const char *heading;
		int spare;
	} columns[] = { { "opens", 9 },	   { "failed", 5 }, { "reads", 2 },   { "read", 1 },
			{ "distinct", 6 }, { "writes", 7 }, { "written", 3 }, { "time", 8 } };
	size_t count;
	scoped_free const struct file **files = data_files_by_bytes(ledger, &count);
	scoped_table struct table table = { .indent = 2 };
	if (!count)
		return;
	table_column(&table, "file", ALIGN_LEFT)->least_width = whole ? 0 : LEAST_PATH_COLUMNS;
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		table_column(&table, columns[i].heading, ALIGN_RIGHT)->spare = columns[i].spare;
	table_column(&table, "", ALIGN_LEFT)->spare = 4;
	size_t listed = whole ? count : MIN(count, MOST_FILES);
	for (size_t i = 0; i < listed; i++)
		add_file(&table, files[i]);
	if (listed < count)
		print_heading("Data files in the whole run (the %zu most used of %s)", listed,
			      format_count((int64_t)count).text);
	else
		print_heading("Data files in the whole run");
	table_print(&table);
}

static void add_access(struct table *table, const struct access *access, size_t seq)
{
	table_cell(table, TONE_DIM, "%zu", seq);
	table_cell(table, TONE_PLAIN, "%s", format_seconds(access->start_s).text);
	table_cell(table, TONE_PLAIN, "%s %s", access_verb(access), access->name);
	table_cell(table, TONE_PLAIN, "%s", format_count(access->offset).text);
	table_cell(table, TONE_PLAIN, "%s", format_bytes((double)access->bytes).text);
	table_cell(table, TONE_PLAIN, "%s", format_seconds(access->end_s - access->start_s).text);
}

static void print_accesses(const struct result *result, bool whole)
{
	size_t count = access_count(result, SOURCE_FILE);
	int64_t made = access_count_made(result, SOURCE_FILE);
	size_t skipped = whole ? 0 : count - MIN(count, LAST_ACCESSES);
	struct access_cursor cursor = { result, SOURCE_FILE, .file_accesses = skipped };
	scoped_table struct table table = { .indent = 2 };
	table_column(&table, "#", ALIGN_RIGHT);
	table_column(&table, "began", ALIGN_RIGHT);
	table_column(&table, "access", ALIGN_LEFT)->least_width = whole ? 0 : LEAST_PATH_COLUMNS;
	table_column(&table, "offset", ALIGN_RIGHT);
	table_column(&table, "size", ALIGN_RIGHT);
	table_column(&table, "took", ALIGN_RIGHT);
	for (struct access access; access_next(&cursor, &access);)
		add_access(&table, &access, cursor.file_accesses);
	const char *which = skipped ? "Last file accesses" : "File accesses";
	if (made > (int64_t)count)
		print_heading("%s; only the first %s of %s are stored and drawn", which,
			      format_count((int64_t)count).text, format_count(made).text);
	else
		print_heading("%s", which);
	table_print(&table);
}

void run_files_print(const struct result *result, bool whole)
{
	print_files(&result->ledger, whole);
	if (access_count(result, SOURCE_FILE) && (whole || !access_count(result, SOURCE_HTTP)))
		print_accesses(result, whole);
}
