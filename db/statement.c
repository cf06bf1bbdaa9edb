#include <errno.h>

#include "base/text.h"
#include "db/internal.h"

const char statements_sql[] = {
#include "db/statements.sql.inc"
	0
};

int db_fail(struct db *db, struct error *err)
{
	int code = sqlite3_errcode(db->sqlite), cause = sqlite3_system_errno(db->sqlite);
	bool full = code == SQLITE_FULL ||
		    (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT));
	if (full)
		return error_system(err,
				    "cannot store in %s: the disk is full; free space or pass --db",
				    db->path);
	if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
		return error_system(err,
				    "cannot write %s or its folder; pass another file with --db",
				    db->path);
	if (code == SQLITE_BUSY)
		return error_system(err, "another program keeps %s locked; close it and try again",
				    db->path);
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return error_input(
			err,
			"%s is damaged; the sqlite3 shell's .recover command may rescue its results",
			db->path);
	return error_system(err, "%s: %s", db->path, sqlite3_errmsg(db->sqlite));
}

char *sql_named(const char *file, const char *name)
{
	scoped_free char *heading = xasprintf("-- name: %s\n", name);
	const char *start = strstr(file, heading);
	if (!start)
		abort();
	start += strlen(heading);
	const char *end = strstr(start, "-- name: ");
	return end ? xstrndup(start, (size_t)(end - start)) : xstrdup(start);
}

sqlite3_stmt *statement_keep(struct db *db, const char *name, const char *sql, struct error *err)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL) != SQLITE_OK)
		db_fail(db, err);
	return map_put(&db->statements, name, strlen(name))->value = statement;
}

sqlite3_stmt *statement_kept(const struct db *db, const char *name)
{
	return map_get(&db->statements, name, strlen(name));
}

sqlite3_stmt *statement_get(struct db *db, const char *name, struct error *err)
{
	sqlite3_stmt *statement = statement_kept(db, name);
	scoped_free char *sql = statement ? NULL : sql_named(statements_sql, name);
	return statement ? statement : statement_keep(db, name, sql, err);
}

sqlite3_stmt *statement_for_id(struct db *db, const char *name, int64_t id, struct error *err)
{
	sqlite3_stmt *statement = statement_get(db, name, err);
	if (statement)
		sqlite3_bind_int64(statement, 1, id);
	return statement;
}

int statement_step(struct db *db, sqlite3_stmt *statement, struct error *err)
{
	if (!statement)
		return -1;
	int code = sqlite3_step(statement);
	return code == SQLITE_ROW ? 1 : code == SQLITE_DONE ? 0 : db_fail(db, err);
}

int statement_run(struct db *db, const char *name, struct error *err)
{
	scoped_free char *sql = sql_named(statements_sql, name);
	return sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : db_fail(db, err);
}

int statement_run_for_id(struct db *db, const char *name, int64_t id, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_for_id(db, name, id, err);
	return statement_step(db, statement, err);
}

int statement_ids(struct db *db, const char *name, id_list *ids, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_get(db, name, err);
	int more;
	while ((more = statement_step(db, statement, err)) > 0)
		*array_push(ids) = sqlite3_column_int64(statement, 0);
	return more;
}

const char *statement_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}
