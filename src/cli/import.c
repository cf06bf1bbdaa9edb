#include "import/import.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "db/select.h"
#include "record/figures.h"
#include "report/table.h"

static const struct option_spec options[] = {
	{ "label", "TEXT", OPTION_TEXT, offsetof(struct import, label),
	  "label the imported batches, replacing any labels that they have" },
	{ "db", "FILE", OPTION_TEXT, offsetof(struct import, db_path),
	  "the results file to add to (default: $NETBENCH_DB, else netbench.db)" },
	{ 0 },
};

static void add_row(struct table *table, const char *path, const struct import_tally *tally)
{
	int64_t first = tally->first_batch_id, last = tally->last_batch_id;
	table_cell(table, TONE_PLAIN, "%s", path);
	table_cell(table, TONE_PLAIN, "%s", tally->format ? tally->format : "no results");
	table_cell(table, TONE_PLAIN, "%s", format_count(tally->added).text);
	table_cell(table, TONE_PLAIN, "%s",
		   tally->updated ? format_count(tally->updated).text : "-");
	table_cell(table, TONE_DIM, "%s", tally->known ? format_count(tally->known).text : "-");
	if (first == UNKNOWN)
		table_cell(table, TONE_DIM, "-");
	else if (first == last)
		table_cell(table, TONE_PLAIN, "b%" PRId64, first);
	else
		table_cell(table, TONE_PLAIN, "b%" PRId64 " to b%" PRId64, first, last);
}

static void print_tallies(const struct import *import, const struct strlist *paths)
{
	scoped_table struct table table = { 0 };
	table_column(&table, "file", ALIGN_LEFT)->least_width = 30;
	table_column(&table, "format", ALIGN_LEFT);
	table_column(&table, "new runs", ALIGN_RIGHT);
	table_column(&table, "updated", ALIGN_RIGHT)->spare = 1;
	table_column(&table, "already here", ALIGN_RIGHT)->spare = 2;
	table_column(&table, "batch", ALIGN_LEFT)->spare = 1;
	int64_t stored = 0;
	for (size_t i = 0; i < paths->count; i++) {
		const struct import_tally *tally = &import->tallies.items[i];
		add_row(&table, paths->items[i], tally);
		stored += tally->added + tally->updated;
	}
	table_print(&table);
	fflush(stdout);
	if (!stored) {
		fprintf(stderr, "\nNothing new to import%s.\n",
			import->label ? ", so the label was not used" : "");
		return;
	}
	scoped_free char *path = text_printable(db_path(import->db), KEEP_ONE_LINE);
	fprintf(stderr, "\nStored %s run%s in %s. See: netbench log\n", format_count(stored).text,
		plural(stored), path);
}

static int run(const struct usage *usage, char **argv, struct error *err)
{
	scoped_import struct import import = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	if (options_parse(usage, argv, &import, &arguments, err) < 0 ||
	    selector_check_label(import.label, err) < 0 ||
	    import_files(&import, &arguments.words, err) < 0)
		return -1;
	print_tallies(&import, &arguments.words);
	return EXIT_OK;
}

const struct command command_import = {
	{ "import", "[OPTION]... FILE...",
	  "Add results from another database, asv, nwb_benchmarks or a Python reader", options,
	  .example = "netbench import shards/*.db\nnetbench import --label mac result.json",
	  .least_words = 1, .most_words = ANY_NUMBER },
	run,
};
