#include "db/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "db/internal.h"

/* Inserts one record, and returns its new id or -1. */
static int64_t insert(struct db *db, const char *name, const struct field *fields,
		      const void *record, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_get(db, name, err);
	if (!statement)
		return -1;
	layout_bind(layout_of(db, statement, fields), statement, record);
	return statement_step(db, statement, err) < 0 ? -1 : sqlite3_last_insert_rowid(db->sqlite);
}

int db_add_batch(struct db *db, struct batch *batch, struct error *err)
{
	if (!batch->uid) {
		uint64_t random[2];
		char uid[33];
		if (getrandom(random, sizeof random, 0) != sizeof random)
			return error_system(err, "cannot get random bytes: %m");
		snprintf(uid, sizeof uid, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
		batch->uid = batch_keep(batch, uid);
	}
	batch->batch_id = UNKNOWN;
	batch->batch_id = insert(db, "insert_batch", batch_fields, batch, err);
	return batch->batch_id < 0 ? -1 : db_claim_batch(db, batch->batch_id, err);
}

int db_claim_batch(struct db *db, int64_t batch_id, struct error *err)
{
	if (batch_lock(db, batch_id))
		return 0;
	return error_input(err,
			   "another netbench is still running b%" PRId64 "; wait for it or end it",
			   batch_id);
}

int db_finish_batch(struct db *db, int64_t batch_id, struct error *err)
{
	return statement_run_for_id(db, "finish_batch", batch_id, err);
}

static int insert_rows(struct db *db, const struct part *part, int64_t run_id,
		       int64_t first_position, const struct any_array *rows, struct error *err)
{
	if (!rows->count)
		return 0;
	scoped_statement sqlite3_stmt *statement = statement_for_id(db, part->insert, run_id, err);
	if (!statement)
		return -1;
	const struct layout *layout = layout_of(db, statement, part->fields);
	for (size_t i = 0; i < rows->count; i++) {
		sqlite3_reset(statement);
		sqlite3_bind_int64(statement, 2, first_position + (int64_t)i);
		layout_bind(layout, statement, rows->items + i * part->item_bytes);
		if (statement_step(db, statement, err) < 0)
			return -1;
	}
	return 0;
}

int db_discard_run(struct db *db, int64_t run_id, struct error *err)
{
	return statement_run_for_id(db, "delete_run", run_id, err);
}

static int replace_run(struct db *db, struct result *result, struct error *err)
{
	if (result->run_id != UNKNOWN && db_discard_run(db, result->run_id, err) < 0)
		return -1;
	if (!result->params)
		result->params = "{}";
	int64_t run_id = insert(db, "insert_run", result_fields, result, err);
	if (run_id < 0)
		return -1;
	for (const struct part *part = run_parts; part->insert; part++) {
		const struct any_array *rows = (const void *)((const char *)result + part->offset);
		if (insert_rows(db, part, run_id, 0, rows, err) < 0)
			return -1;
	}
	result->run_id = run_id;
	return 0;
}

int db_store_result(struct db *db, struct result *result, struct error *err)
{
	return db_begin(db, err) < 0 ? -1 : db_end(db, replace_run(db, result, err), err);
}

int db_add_finding(struct db *db, int64_t run_id, const struct finding *finding, struct error *err)
{
	static const struct part findings = { .insert = "insert_finding",
					      .fields = finding_fields };
	sqlite3_stmt *next = statement_for_id(db, "next_finding_position", run_id, err);
	int found = statement_step(db, next, err);
	int64_t position = found > 0 ? sqlite3_column_int64(next, 0) : 0;
	statement_reset(&next);
	struct any_array row = { .items = (char *)finding, .count = 1 };
	return found < 0 ? -1 : insert_rows(db, &findings, run_id, position, &row, err);
}
