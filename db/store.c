#include "db/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "db/internal.h"

/* Inserts one record, and returns its new id or -1. */
static int64_t insert(struct db *db, const struct record_table *table, const void *record,
		      struct error *err)
{
	scoped_statement sqlite3_stmt *statement = layout_insert(db, table, err);
	const struct layout *layout = statement ? layout_of(db, statement, table, err) : NULL;
	if (!layout)
		return -1;
	layout_bind(layout, statement, record);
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
	batch->batch_id = insert(db, &batch_table, batch, err);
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

static int insert_rows(struct db *db, const struct record_table *part, int64_t run_id,
		       int64_t first_position, const struct any_array *rows, struct error *err)
{
	if (!rows->count)
		return 0;
	scoped_statement sqlite3_stmt *statement = layout_insert(db, part, err);
	const struct layout *layout = statement ? layout_of(db, statement, part, err) : NULL;
	if (!layout)
		return -1;
	sqlite3_bind_int64(statement, 1, run_id);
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
	int64_t run_id = insert(db, &run_table, result, err);
	if (run_id < 0)
		return -1;
	for (const struct record_table *part = run_parts; part->name; part++) {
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
	const struct record_table *findings = run_parts;
	while (findings->fields != finding_fields)
		findings++;
	sqlite3_stmt *next = statement_for_id(db, "next_finding_position", run_id, err);
	int found = statement_step(db, next, err);
	int64_t position = found > 0 ? sqlite3_column_int64(next, 0) : 0;
	statement_reset(&next);
	struct any_array row = { .items = (char *)finding, .count = 1 };
	return found < 0 ? -1 : insert_rows(db, findings, run_id, position, &row, err);
}
