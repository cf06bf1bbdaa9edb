#include "db/amend.h"

#include "db/internal.h"

static int run_with_text(struct db *db, const char *name, int64_t id, const char *text,
			 struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_for_id(db, name, id, err);
	if (statement)
		sqlite3_bind_text(statement, 2, text, -1, SQLITE_STATIC);
	return statement_step(db, statement, err);
}

int db_finish_batch_at(struct db *db, int64_t batch_id, const char *date, struct error *err)
{
	return run_with_text(db, "finish_batch_at", batch_id, date, err);
}

int db_add_info(struct db *db, int64_t run_id, const struct info *info, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_for_id(db, "append_info", run_id, err);
	if (statement) {
		sqlite3_bind_text(statement, 2, info->name, -1, SQLITE_STATIC);
		sqlite3_bind_text(statement, 3, info->value, -1, SQLITE_STATIC);
	}
	return statement_step(db, statement, err);
}

int db_remove_info(struct db *db, int64_t batch_id, const char *prefix, struct error *err)
{
	return run_with_text(db, "delete_info_of_batch", batch_id, prefix, err);
}
