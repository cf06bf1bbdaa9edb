#include "db/load.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/units.h"
#include "db/internal.h"

/* 1 if the record was found, 0 if not, or -1. */
static int load_one(struct db *db, const char *name, int64_t id, const struct record_table *table,
		    void *record, struct map *strings, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_for_id(db, name, id, err);
	const struct layout *layout = statement ? layout_of(db, statement, table, err) : NULL;
	int found = layout ? statement_step(db, statement, err) : -1;
	if (found > 0)
		layout_load(layout, statement, record, strings);
	return found;
}

int db_load_batch(struct db *db, int64_t batch_id, struct batch *batch, struct error *err)
{
	batch_init(batch);
	int found =
		load_one(db, "select_batch", batch_id, &batch_table, batch, &batch->strings, err);
	if (found == 0)
		return error_input(err, "%s has no batch b%" PRId64 "; see 'netbench log'",
				   db->path, batch_id);
	return found < 0 ? -1 : 0;
}

static int load_part(struct db *db, const struct record_table *part, size_t most_rows,
		     struct result *result, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = layout_select_part(db, part, err);
	if (!statement)
		return -1;
	struct part_loader loader = { part, result };
	sqlite3_bind_pointer(statement, 1, &loader, PART_LOADER, NULL);
	sqlite3_bind_int64(statement, 2, result->run_id);
	int more = 1;
	for (size_t rows = 0; rows < most_rows && more > 0; rows++)
		more = statement_step(db, statement, err);
	return more;
}

static int count_left_out(struct db *db, struct result *result, struct error *err)
{
	scoped_statement sqlite3_stmt *count =
		statement_for_id(db, "count_requests", result->run_id, err);
	if (statement_step(db, count, err) < 0)
		return -1;
	result->ledger.requests_left_out = (size_t)MAX(
		sqlite3_column_int64(count, 0) - (int64_t)result->ledger.requests.count, 0);
	return 0;
}

/* Format 1 did not store them. */
static void number_objects(struct ledger *ledger)
{
	array_each(request, &ledger->requests) {
		if (request->object != UNKNOWN || !request->url)
			continue;
		bool repeats = request > ledger->requests.items && request[-1].url == request->url;
		request->object =
			repeats ? request[-1].object : ledger_object(ledger, request->url);
	}
}

/* The file may come from anywhere, and its indexes are about to be trusted. */
static int check_indexes(struct db *db, const struct result *result, struct error *err)
{
	int64_t count = (int64_t)result->phases.count;
	bool sound = true;
	array_each(span, &result->spans)
		sound &= span->phase >= 0 && span->phase < count;
	array_each(request, &result->ledger.requests)
		sound &= request->phase >= UNKNOWN && request->phase < count;
	array_each(access, &result->ledger.file_accesses)
		sound &= access->phase >= UNKNOWN && access->phase < count && access->file >= 0 &&
			 (size_t)access->file < result->ledger.files.count;
	return sound ? 0
		     : error_input(err,
				   "%s is damaged: run %" PRId64
				   " lacks one of its phases or files",
				   db->path, result->run_id);
}

int db_load_result(struct db *db, int64_t run_id, enum detail detail, struct result *result,
		   struct error *err)
{
	result_init(result);
	int found = load_one(db, "select_run", run_id, &run_table, result, &result->strings, err);
	if (found == 0)
		return error_input(err, "%s has no run %" PRId64 "; see 'netbench log'", db->path,
				   run_id);
	if (found < 0)
		return -1;
	if (result->status == STATUS_RUNNING && !batch_is_alive(db, result->batch_id))
		result->status = STATUS_INTERRUPTED;
	for (const struct record_table *part = run_parts; part->name; part++) {
		bool is_cut = detail == WITH_FIRST_REQUESTS && part->fields == request_fields;
		if (part->detail <= detail &&
		    load_part(db, part, is_cut ? FIRST_REQUESTS : SIZE_MAX, result, err) < 0)
			return -1;
		if (is_cut && count_left_out(db, result, err) < 0)
			return -1;
	}
	number_objects(&result->ledger);
	return check_indexes(db, result, err);
}

int db_load_named_result(struct db *db, const char *word, enum detail detail, struct result *result,
			 struct error *err)
{
	int64_t run_id;
	if (!parse_integer(word, &run_id))
		return error_input(
			err, "'%s' is not a run id, such as 12; 'netbench show --runs' lists them",
			word);
	return db_load_result(db, run_id, detail, result, err);
}

int db_each_result(struct db *db, const struct selection *selection, enum detail detail,
		   result_visitor *visit, void *user, struct error *err)
{
	/* An open statement keeps one read transaction, and so one lock, for all the rest. */
	scoped_statement sqlite3_stmt *snapshot = statement_get(db, "last_batch", err);
	if (statement_step(db, snapshot, err) < 0)
		return -1;
	array_each(run_id, &selection->run_ids) {
		scoped_result struct result result = { 0 };
		if (db_load_result(db, *run_id, detail, &result, err) < 0 ||
		    visit(user, &result, err) < 0)
			return -1;
	}
	return 0;
}

int db_each_batch(struct db *db, batch_visitor *visit, void *user, struct error *err)
{
	id_list ids = { 0 };
	int outcome = statement_ids(db, "all_batches", &ids, err);
	for (size_t i = 0; outcome >= 0 && i < ids.count; i++) {
		scoped_batch struct batch batch = { 0 };
		outcome = db_load_batch(db, ids.items[i], &batch, err);
		if (outcome >= 0)
			outcome = visit(user, &batch, err);
	}
	array_free(&ids);
	return outcome;
}

int db_find_batch(struct db *db, const char *uid, int64_t *batch_id, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_get(db, "batch_with_uid", err);
	if (statement)
		sqlite3_bind_text(statement, 1, uid, -1, SQLITE_STATIC);
	int found = statement_step(db, statement, err);
	*batch_id = found > 0 ? sqlite3_column_int64(statement, 0) : UNKNOWN;
	return found < 0 ? -1 : 0;
}

int db_outline_batch(struct db *db, int64_t batch_id, struct batch_outline *outline,
		     struct error *err)
{
	*outline = (struct batch_outline){ 0 };
	scoped_statement sqlite3_stmt *counts =
		statement_for_id(db, "count_statuses", batch_id, err);
	int more;
	while ((more = statement_step(db, counts, err)) > 0) {
		enum status status;
		if (status_parse(statement_text(counts, 0), &status))
			outline->status_counts[status] = sqlite3_column_int64(counts, 1);
	}
	if (more < 0)
		return -1;
	scoped_statement sqlite3_stmt *names =
		statement_for_id(db, "batch_subjects", batch_id, err);
	while ((more = statement_step(db, names, err)) > 0)
		strlist_add(&outline->subjects, statement_text(names, 0));
	return more;
}
