#include "db/amend.h"

#include "db/internal.h"

int db_finish_batch_at(struct db *db, int64_t batch_id, const char *date, struct error *err)
{
	scoped_statement sqlite3_stmt *statement =
		statement_for_id(db, "finish_batch_at", batch_id, err);
	if (statement)
		sqlite3_bind_text(statement, 2, date, -1, SQLITE_STATIC);
	return statement_step(db, statement, err);
}
