#include "report/dataset_map.h"

#include <math.h>
#include <stdio.h>

#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/remedies.h"
#include "report/table.h"

#define MOST_FILES 10
#define MOST_DATASETS 12
#define LEAST_SHARE 0.001 /* An NWB file has dozens of datasets of a few bytes. */
#define NAME_COLUMNS 24
#define NOTABLE_FACTOR 1.2
#define LARGE_REQUEST_BYTES (256 << 10) /* On average; below it, the blocks are small already. */

static double number(const cJSON *object, const char *name)
{
	return cJSON_GetNumberValue(json_get(object, name));
}

static const char *text(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(json_get(object, name));
}

static struct amount bytes_at(const cJSON *object, const char *name)
{
	return format_bytes(number(object, name));
}

static struct amount count_at(const cJSON *object, const char *name)
{
	return format_count((int64_t)number(object, name));
}

/* Such as "256×256×64". The caller frees it. */
static char *join_sizes(const cJSON *sizes, const char *separator)
{
	struct buffer out = { 0 };
	const cJSON *size;
	cJSON_ArrayForEach(size, sizes)
		buffer_printf(&out, "%s%.0f", out.length ? separator : "", size->valuedouble);
	return out.length ? buffer_take(&out) : xstrdup("1");
}

static bool is_remote(const cJSON *file)
{
	return strstr(text(file, "name"), "://");
}

static bool is_chunked(const cJSON *dataset)
{
	return cJSON_IsArray(json_get(dataset, "chunks"));
}

static const char *access_word(const cJSON *file)
{
	return is_remote(file) ? "request" : "read";
}

static void add_share(struct table *table, double bytes, double total)
{
	double percent = 100 * bytes / total;
	table_cell(table, TONE_PLAIN, "%s", format_bytes(bytes).text);
	if (percent > 0 && percent < 0.5)
		table_cell(table, TONE_PLAIN, "<1%%");
	else
		table_cell(table, TONE_PLAIN, "%.0f%%", total > 0 ? percent : 0);
}

static void add_tally(struct table *table, const cJSON *tally, const cJSON *file)
{
	double repeated = number(tally, "repeated_bytes");
	table_cell(table, TONE_PLAIN, "%s", count_at(tally, "requests").text);
	add_share(table, number(tally, "bytes"), number(file, "bytes"));
	table_cell(table, TONE_PLAIN, "%s", repeated > 0 ? format_bytes(repeated).text : "-");
}

static void add_dataset(struct table *table, const cJSON *dataset, const cJSON *file)
{
	table_cell(table, TONE_PLAIN, "%s", text(dataset, "name"));
	add_tally(table, dataset, file);
	if (is_chunked(dataset))
		table_cell(table, TONE_PLAIN, "%s of %s", count_at(dataset, "chunks_touched").text,
			   count_at(dataset, "chunk_count").text);
	else
		table_cell(table, TONE_PLAIN, "-");
}

static void add_rest(struct table *table, const char *name, const cJSON *file)
{
	if (!(number(json_get(file, name), "bytes") > 0))
		return;
	table_cell(table, TONE_DIM, "(%s)", name);
	add_tally(table, json_get(file, name), file);
	table_cell(table, TONE_PLAIN, "-");
}

/* One request may bring several datasets, so their requests do not add up. */
static void add_others(struct table *table, const cJSON *first, const cJSON *file)
{
	double bytes = 0, repeated = 0;
	int64_t count = 0;
	for (; first; first = first->next, count++) {
		bytes += number(first, "bytes");
		repeated += number(first, "repeated_bytes");
	}
	table_cell(table, TONE_DIM, "(%s smaller dataset%s)", format_count(count).text,
		   plural(count));
	table_cell(table, TONE_PLAIN, "-");
	add_share(table, bytes, number(file, "bytes"));
	table_cell(table, TONE_PLAIN, "%s", repeated > 0 ? format_bytes(repeated).text : "-");
	table_cell(table, TONE_PLAIN, "-");
}

/* The datasets come largest first. Gives the first that gets no row of its own, or NULL. */
static const cJSON *first_minor(const cJSON *file)
{
	const cJSON *dataset = json_get(file, "datasets")->child;
	for (int shown = 0; dataset && shown < MOST_DATASETS; dataset = dataset->next, shown++)
		if (shown && number(dataset, "bytes") < LEAST_SHARE * number(file, "bytes"))
			break;
	return dataset && dataset->next ? dataset : NULL;
}

static void print_bytes(const cJSON *file)
{
	scoped_table struct table table = { .indent = 2 };
	scoped_free char *accesses = xasprintf("%ss", access_word(file));
	const cJSON *dataset = json_get(file, "datasets")->child;
	table_column(&table, "dataset", ALIGN_LEFT)->least_width = NAME_COLUMNS;
	table_column(&table, accesses, ALIGN_RIGHT);
	table_column(&table, "bytes", ALIGN_RIGHT);
	table_column(&table, "share", ALIGN_RIGHT);
	table_column(&table, "read again", ALIGN_RIGHT)->spare = 1;
	table_column(&table, "chunks touched", ALIGN_RIGHT)->spare = 1;
	for (const cJSON *end = first_minor(file); dataset != end; dataset = dataset->next)
		add_dataset(&table, dataset, file);
	if (dataset)
		add_others(&table, dataset, file);
	add_rest(&table, "metadata", file);
	add_rest(&table, "unidentified", file);
	putchar('\n');
	table_print(&table);
}

static void add_sizes(struct table *table, const cJSON *sizes, const char *otherwise)
{
	scoped_free char *joined = join_sizes(sizes, "×");
	table_cell(table, TONE_PLAIN, "%s", cJSON_IsArray(sizes) ? joined : otherwise);
}

static void print_layouts(const cJSON *file)
{
	const cJSON *dataset = json_get(file, "datasets")->child;
	scoped_table struct table table = { .indent = 2 };
	table_column(&table, "dataset", ALIGN_LEFT)->least_width = NAME_COLUMNS;
	table_column(&table, "shape", ALIGN_LEFT);
	table_column(&table, "type", ALIGN_LEFT)->spare = 2;
	table_column(&table, "chunk shape", ALIGN_LEFT);
	table_column(&table, "shard shape", ALIGN_LEFT)->spare = 1;
	table_column(&table, "codec", ALIGN_LEFT);
	for (const cJSON *end = first_minor(file); dataset != end; dataset = dataset->next) {
		const char *type = text(dataset, "type"), *codecs = text(dataset, "codecs");
		table_cell(&table, TONE_PLAIN, "%s", text(dataset, "name"));
		add_sizes(&table, json_get(dataset, "shape"), "-");
		table_cell(&table, TONE_PLAIN, "%s", type ? type : "object");
		add_sizes(&table, json_get(dataset, "chunks"), "not chunked");
		add_sizes(&table, json_get(dataset, "shards"), "-");
		table_cell(&table, TONE_PLAIN, "%s", codecs ? codecs : "none");
	}
	putchar('\n');
	table_print(&table);
}

static void print_file(const cJSON *file)
{
	const cJSON *datasets = json_get(file, "datasets"), *dataset;
	const char *format = text(file, "format"), *note = text(file, "note");
	double repeated = number(file, "repeated_bytes");
	print_paragraph(TONE_BOLD, text(file, "name"), "(%s)", format ? format : "not examined");
	print_paragraph(TONE_PLAIN, NULL, "The run read %s of it in %s %s%s%s%s%s.",
			bytes_at(file, "bytes").text, count_at(file, "requests").text,
			access_word(file), plural((int64_t)number(file, "requests")),
			repeated > 0 ? "; " : "", repeated > 0 ? format_bytes(repeated).text : "",
			repeated > 0 ? " of that had been read before" : "");
	if (format)
		print_bytes(file);
	if (datasets->child)
		print_layouts(file);
	cJSON_ArrayForEach(dataset, datasets)
		if (number(dataset, "chunks_absent") > 0) {
			putchar('\n');
			print_paragraph(
				TONE_WARN, "Note:",
				"%s of the chunks asked for in %s did not exist, so the reader used the fill value.",
				count_at(dataset, "chunks_absent").text, text(dataset, "name"));
		}
	if (note && format)
		putchar('\n');
	if (note)
		print_paragraph(TONE_WARN, "Note:", "Some bytes (%s) could not be identified: %s.",
				bytes_at(json_get(file, "unidentified"), "bytes").text, note);
}

static void print_split(const cJSON *slice, const cJSON *file, const cJSON *dataset)
{
	static const struct {
		const char *key, *chunked, *plain;
	} parts[] = {
		{ "needed", "the chunks that hold the slice", "the part that holds the slice" },
		{ "repeated", "the same chunks, read again", "parts of the dataset, read again" },
		{ "unwanted", "chunks that hold none of the slice", "the rest of the dataset" },
		{ "other_datasets", "other datasets", "other datasets" },
		{ "metadata", "metadata", "metadata" },
		{ "unidentified", "unidentified", "unidentified" },
	};
	scoped_table struct table table = { .indent = 2 };
	table_column(&table, "what was read", ALIGN_LEFT);
	table_column(&table, "bytes", ALIGN_RIGHT);
	table_column(&table, "share", ALIGN_RIGHT);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		double bytes = number(json_get(slice, "split"), parts[i].key);
		if (!(bytes > 0))
			continue;
		table_cell(&table, TONE_PLAIN, "%s",
			   is_chunked(dataset) ? parts[i].chunked : parts[i].plain);
		add_share(&table, bytes, number(file, "bytes"));
	}
	putchar('\n');
	table_print(&table);
	putchar('\n');
}

static void print_layout_factor(const cJSON *slice)
{
	int64_t ranges = (int64_t)number(slice, "chunks_needed");
	double bytes = number(slice, "bytes"), needed = number(json_get(slice, "split"), "needed");
	scoped_free char *lead =
		xasprintf("Layout, %s×:", format_number(number(slice, "chunk_amplification")).text);
	print_paragraph(
		TONE_BOLD, lead,
		"The dataset is not chunked, so it is stored row after row. The slice lies in %s range%s of the file, of %s%s.%s",
		format_count(ranges).text, plural(ranges), bytes_at(slice, "decoded_bytes").text,
		ranges > 1 ? " in all" : "",
		number(slice, "decoded_bytes") >= NOTABLE_FACTOR * bytes
			? " Other values lie between its own, in gaps too small to be worth skipping."
			: "");
	if (needed < bytes)
		print_paragraph(
			TONE_WARN, "Note:",
			"The run read less of the dataset than the slice holds, so the program took another slice.");
}

static void print_chunk_factor(const cJSON *slice, const cJSON *dataset)
{
	const cJSON *split = json_get(slice, "split");
	int64_t chunks = (int64_t)number(slice, "chunks_needed");
	scoped_free char *lead = xasprintf(
		"Chunk shape, %s×:", format_number(number(slice, "chunk_amplification")).text);
	print_paragraph(
		TONE_BOLD, lead, "The slice lies in %s chunk%s with %s of values, %s %s.",
		format_count(chunks).text, plural(chunks), bytes_at(slice, "decoded_bytes").text,
		text(dataset, "codecs") ? "which must be read whole and whose compressed size is"
					: "of which the run read",
		bytes_at(split, "needed").text);
	if (number(slice, "chunks_found") < (double)chunks)
		print_paragraph(
			TONE_WARN, "Note:",
			"The run read only %s of those chunks. Either the others were never written, or the program took another slice.",
			count_at(slice, "chunks_found").text);
}

#define OUTSIDE "The largest part is data outside the slice. "
#define UNLESS_WANTED OUTSIDE "Unless the program wanted that too, it comes from "

/* Zarr's readers fetch whole objects or exact ranges, and HDF5 reads a local chunk exactly. */
static const char *explain_outside(const cJSON *file, const cJSON *dataset)
{
	bool has_large_requests =
		number(file, "bytes") >= LARGE_REQUEST_BYTES * number(file, "requests");
	if (json_get(dataset, "shards")->child)
		return UNLESS_WANTED "fetching more of each shard than the slice needs.";
	if (text_equal(text(file, "format"), "Zarr") || (!is_remote(file) && is_chunked(dataset)))
		return OUTSIDE "Check whether the program selects more than it needs.";
	if (!is_remote(file))
		return UNLESS_WANTED
			"HDF5, which reads at least 64 KiB at a time from a dataset that is not chunked.";
	if (!has_large_requests)
		return UNLESS_WANTED
			"the reader's read-ahead, though its blocks are small already.";
	return UNLESS_WANTED
		"the reader's read-ahead, so use smaller blocks rather than larger ones. With fsspec, open the file as " FSSPEC_SMALL_BLOCKS
		".";
}

static void print_reader_factor(const cJSON *slice, const cJSON *file, const cJSON *dataset)
{
	const cJSON *split = json_get(slice, "split");
	double factor = number(slice, "reader_amplification");
	double ahead = number(split, "unwanted") + number(split, "other_datasets") +
		       number(split, "unidentified");
	double repeated = number(split, "repeated"), metadata = number(split, "metadata");
	scoped_free char *lead = xasprintf("Reader, %s×:", format_number(factor).text);
	const char *cause =
		metadata >= fmax(ahead, repeated)
			? "The largest part is metadata, which is read to open the file and to find the chunks."
		: repeated >= ahead ? "The largest part is the same bytes, read more than once."
				    : explain_outside(file, dataset);
	if (factor < NOTABLE_FACTOR)
		print_paragraph(TONE_BOLD, lead, "It read little or nothing beyond that.");
	else
		print_paragraph(TONE_BOLD, lead, "It read another %s. %s",
				format_bytes(number(file, "bytes") - number(split, "needed")).text,
				cause);
}

static void add_cost(struct table *table, const cJSON *row, const char *bytes, const char *count,
		     const char *unit)
{
	table_cell(table, TONE_PLAIN, "%s", bytes_at(row, bytes).text);
	table_cell(table, TONE_PLAIN, "in %s %s%s", count_at(row, count).text, unit,
		   plural((int64_t)number(row, count)));
}

static void print_proposal(const cJSON *proposal, const cJSON *dataset)
{
	const cJSON *costs = json_get(proposal, "costs"), *row;
	scoped_table struct table table = { .indent = 2 };
	scoped_free char *shape = join_sizes(json_get(proposal, "chunks"), ", ");
	putchar('\n');
	if (!costs) {
		print_paragraph(TONE_PLAIN, NULL, "%s would gain little for this slice.",
				is_chunked(dataset) ? "Another chunk shape"
						    : "Chunking the dataset");
		return;
	}
	print_paragraph(
		TONE_BOLD, is_chunked(dataset) ? "Better chunks:" : "Chunks would help:",
		"If the dataset were written with chunks=(%s%s), this slice would need about %s.%s%s",
		shape, strchr(shape, ',') ? "" : ",", bytes_at(costs->child, "bytes_proposed").text,
		costs->child->next ? " Check first what slices in other directions would then cost."
				   : "",
		text(dataset, "codecs")
			? " These sizes are estimates, which assume that the values compress as well as they do now."
			: "");
	table_column(&table, "slice", ALIGN_LEFT);
	table_column(&table, "now", ALIGN_RIGHT);
	table_column(&table, "", ALIGN_LEFT)->hugs = true;
	table_column(&table, "then", ALIGN_RIGHT);
	table_column(&table, "", ALIGN_LEFT)->hugs = true;
	cJSON_ArrayForEach(row, costs) {
		table_cell(&table, row == costs->child ? TONE_BOLD : TONE_PLAIN, "[%s]",
			   text(row, "slice"));
		add_cost(&table, row, "bytes_now", "chunks_now",
			 is_chunked(dataset) ? "chunk" : "range");
		add_cost(&table, row, "bytes_proposed", "chunks_proposed", "chunk");
	}
	putchar('\n');
	table_print(&table);
}

static void print_slice(const cJSON *slice, const cJSON *file)
{
	const cJSON *dataset = json_get(file, "datasets")->child;
	scoped_free char *name = xasprintf("%s[%s]", text(dataset, "name"), text(slice, "slice"));
	double factor = number(slice, "amplification");
	scoped_free char *times = fabs(factor - 1) < 0.05
					  ? xstrdup("about")
					  : xasprintf("%s times", format_number(factor).text);
	print_paragraph(TONE_BOLD, name,
			"holds %s of values. The run read %s of %s, which is %s as much.",
			bytes_at(slice, "bytes").text, bytes_at(file, "bytes").text,
			text(file, "name"), times);
	print_layouts(file);
	print_split(slice, file, dataset);
	if (is_chunked(dataset))
		print_chunk_factor(slice, dataset);
	else
		print_layout_factor(slice);
	print_reader_factor(slice, file, dataset);
	print_proposal(json_get(slice, "proposal"), dataset);
}

/* Files that hold no datasets, and those past the first few, share one sentence. */
static void print_files(const cJSON *file)
{
	const cJSON *largest = NULL;
	double bytes = 0;
	int64_t shown = 0, more = 0;
	for (; file; file = file->next) {
		if (shown < MOST_FILES && (text(file, "format") || text(file, "note"))) {
			if (shown++)
				putchar('\n');
			print_file(file);
			continue;
		}
		largest = more++ ? largest : file;
		bytes += number(file, "bytes");
	}
	if (!more)
		return;
	if (shown)
		putchar('\n');
	print_paragraph(TONE_PLAIN, NULL, "The run %sread %s of %s %sfile%s%s%s %s.",
			shown ? "also " : "", format_bytes(bytes).text, format_count(more).text,
			shown ? "other " : "", plural(more),
			shown == MOST_FILES ? "" : " in neither HDF5 nor Zarr format",
			more > 1 ? ", mostly from" : ":", text(largest, "name"));
}

static void print_next_step(const cJSON *map, const cJSON *dataset)
{
	scoped_strlist struct strlist name = { 0 };
	strlist_add(&name, text(dataset, "name"));
	scoped_free char *quoted = strlist_shell_line(&name);
	scoped_free char *line = xasprintf("netbench map %.0f --dataset %s --slice SLICE",
					   number(map, "run_id"), quoted);
	putchar('\n');
	print_paragraph(
		TONE_PLAIN, NULL,
		"To see how much of this was needed, give the slice that your program took, such as 0:1000,5:");
	print_lines(line, 1);
}

void dataset_map_print(const cJSON *map)
{
	const cJSON *file = json_get(map, "files")->child, *note;
	const cJSON *largest = cJSON_GetArrayItem(json_get(file, "datasets"), 0);
	const cJSON *slice = json_get(map, "slice");
	if (slice)
		print_slice(slice, file);
	else if (file)
		print_files(file);
	else
		puts("None of the files or URLs that the run asked for existed.");
	cJSON_ArrayForEach(note, json_get(map, "notes")) {
		putchar('\n');
		print_paragraph(TONE_WARN, "Note:", "%s", note->valuestring);
	}
	if (!slice && largest && number(largest, "bytes") > 0)
		print_next_step(map, largest);
}
