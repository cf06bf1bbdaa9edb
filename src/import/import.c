#include "import/import.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/terminal.h"
#include "db/load.h"
#include "import/foreign.h"
#include "import/merge.h"
#include "import/snapshot.h"

#define MAGIC_BYTES 16
#define DATABASE_MAGIC "SQLite format 3"

/* Files that are easily taken for results. */
static const struct {
	const char *magic, *advice;
} mistakes[] = {
	{ "\x1f\x8b", "is compressed; gunzip it first" },
	{ "PK\x03\x04", "is a zip archive; unzip it first" },
	{ "\x0a\x0d\x0d\x0a", "is a packet capture; store it with 'netbench analyze'" },
	{ "\xd4\xc3\xb2\xa1", "is a packet capture; store it with 'netbench analyze'" },
	{ "[\n  {\"run_id\"", "is an exported table; import the database that it came from" },
	{ "run_id,", "is an exported table; import the database that it came from" },
};

struct database_copy {
	struct import *import;
	struct db *source;
	struct merge *merge; /* Of the batch at hand. */
};

static struct import_tally *current_tally(struct import *import)
{
	return &import->tallies.items[import->tallies.count - 1];
}

/* Late, so that a file that is refused leaves no empty database behind. */
static int open_destination(struct import *import, struct error *err)
{
	if (import->db)
		return 0;
	scoped_db struct db *db = db_open(import->db_path, DB_WRITE, err);
	if (!db || db_begin(db, err) < 0)
		return -1;
	import->db = take(db);
	return 0;
}

static int begin_batch(struct import *import, struct merge *merge, const struct batch *batch,
		       struct error *err)
{
	struct batch labelled = *batch;
	if (import->label)
		labelled.label = import->label;
	if (open_destination(import, err) < 0)
		return -1;
	return merge_begin(merge, import->db, &labelled, current_tally(import), err);
}

static int transfer_run(void *user, const struct result *result, struct error *err)
{
	struct database_copy *transfer = user;
	scoped_json cJSON *params = cJSON_Parse(result->params);
	if (!result->case_name || !cJSON_IsObject(params))
		return error_input(err,
				   "%s is damaged: run %" PRId64 " lacks its case or parameters",
				   db_path(transfer->source), result->run_id);
	return merge_run(transfer->merge, result, err);
}

static int transfer_batch(void *user, const struct batch *batch, struct error *err)
{
	scoped_merge struct merge merge = { 0 };
	struct database_copy transfer = *(const struct database_copy *)user;
	transfer.merge = &merge;
	scoped_selection struct selection runs = { 0 };
	if (db_select_batch(transfer.source, batch->batch_id, &runs, err) < 0 ||
	    begin_batch(transfer.import, &merge, batch, err) < 0 ||
	    db_each_result(transfer.source, &runs, WITH_LEDGER, transfer_run, &transfer, err) < 0)
		return -1;
	return merge_end(&merge, batch->finished_at, err);
}

static int import_database(struct import *import, const char *path, struct error *err)
{
	scoped_snapshot struct snapshot snapshot = { 0 };
	current_tally(import)->format = "netbench";
	if (snapshot_open(&snapshot, path, err) < 0)
		return -1;
	struct database_copy transfer = { import, snapshot.db };
	if (db_each_batch(snapshot.db, transfer_batch, &transfer, err) < 0)
		return snapshot_blame(&snapshot, err);
	return 0;
}

static int import_json(struct import *import, const char *path, struct error *err)
{
	scoped_json_file struct json_file file = { 0 };
	scoped_foreign struct foreign foreign = { 0 };
	scoped_merge struct merge merge = { 0 };
	if (json_file_read(&file, path, FOREIGN_MOST_BYTES, err) < 0 ||
	    foreign_read(&foreign, &file, err) < 0)
		return -1;
	current_tally(import)->format = foreign.batch.kind;
	if (!foreign.runs.count)
		return 0;
	if (begin_batch(import, &merge, &foreign.batch, err) < 0)
		return -1;
	array_each(result, &foreign.runs)
		if (merge_run(&merge, result, err) < 0)
			return -1;
	return 0;
}

/* Leaves it empty for what cannot be read twice, such as a pipe. */
static void read_magic(const char *path, const struct stat *info, char magic[MAGIC_BYTES + 1])
{
	scoped_fd int fd = S_ISREG(info->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	ssize_t got = fd < 0 ? 0 : pread(fd, magic, MAGIC_BYTES, 0);
	magic[got > 0 ? got : 0] = '\0';
}

static int import_file(struct import *import, const char *path, struct error *err)
{
	struct stat info;
	char magic[MAGIC_BYTES + 1];
	if (stat(path, &info) < 0)
		return error_input(err, "cannot read %s: %m", path);
	if (S_ISDIR(info.st_mode))
		return error_input(err, "%s is a folder; name the .db or .json files in it", path);
	/* Even opening the destination again would drop SQLite's locks. */
	if (import->db && is_same_file(path, db_path(import->db))) {
		current_tally(import)->format = "netbench";
		return 0;
	}
	read_magic(path, &info, magic);
	if (text_equal(magic, DATABASE_MAGIC))
		return import_database(import, path, err);
	for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++)
		if (text_starts_with(magic, mistakes[i].magic))
			return error_input(err, "%s %s", path, mistakes[i].advice);
	return import_json(import, path, err);
}

int import_files(struct import *import, const struct strlist *paths, struct error *err)
{
	int outcome = 0;
	for (size_t i = 0; outcome == 0 && i < paths->count; i++) {
		progress_line("importing file %zu of %zu", i + 1, paths->count);
		*array_push(&import->tallies) = (struct import_tally){ .first_batch_id = UNKNOWN,
								       .last_batch_id = UNKNOWN };
		outcome = import_file(import, paths->items[i], err);
	}
	progress_clear();
	if (import->db)
		outcome = db_end(import->db, outcome, err);
	return outcome < 0 ? error_prefix(err, "nothing was imported") : 0;
}

void import_free(struct import *import)
{
	db_close(take(import->db));
	array_free(&import->tallies);
}
