/* What the files of db/ share. */
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "db/db.h"
#include "record/fields.h"
#include "record/result.h"

struct db {
	sqlite3 *sqlite;
	char *path;
	int lock_fd;	       /* The same file again, for the locks that say which batches live. */
	int transaction_depth; /* Of db_begin. */
	bool said_waiting;
	struct map statements; /* From name to sqlite3_stmt. */
	struct map layouts;    /* From the address of one of those to its layout. */
};

typedef ARRAY(int64_t) id_list;

/* Sets err from SQLite's last error. Returns -1. */
int db_fail(struct db *db, struct error *err);

/* The text after "-- name: NAME" in one of our .sql files. The caller frees it. */
char *sql_named(const char *file, const char *name);
extern const char statements_sql[];

/* A statement of statements.sql, prepared once. NULL with err set. */
sqlite3_stmt *statement_get(struct db *db, const char *name, struct error *err);
/* The same with its first parameter bound. */
sqlite3_stmt *statement_for_id(struct db *db, const char *name, int64_t id, struct error *err);

static inline void statement_reset(sqlite3_stmt **statement)
{
	if (*statement) {
		sqlite3_reset(*statement);
		sqlite3_clear_bindings(*statement);
	}
}
#define scoped_statement __attribute__((cleanup(statement_reset)))

/* 1 with a row, 0 at the end, or -1. A NULL statement gives -1 and leaves err as it is. */
int statement_step(struct db *db, sqlite3_stmt *statement, struct error *err);
int statement_run(struct db *db, const char *name, struct error *err); /* May be several. */
int statement_run_for_id(struct db *db, const char *name, int64_t id, struct error *err);
/* Appends the first column of every row. */
int statement_ids(struct db *db, const char *name, id_list *ids, struct error *err);
const char *statement_text(sqlite3_stmt *statement, int column); /* NULL for NULL. */

/* Which field goes with each of a statement's parameters or columns. */
#define MOST_COLUMNS 64
struct layout {
	const struct field *fields[MOST_COLUMNS];
	int count;
};
/* Of a prepared statement's columns if it has any, else of its parameters. Worked out once. */
const struct layout *layout_of(struct db *db, sqlite3_stmt *statement, const struct field *fields);
/* The record's text must outlive the step. */
void layout_bind(const struct layout *layout, sqlite3_stmt *statement, const void *record);
void layout_load(const struct layout *layout, sqlite3_stmt *statement, void *record,
		 struct map *strings);

/* One of a result's arrays, and the statements that store and load it. */
struct part {
	const char *insert, *select;
	const struct field *fields;
	size_t offset, item_bytes;
	bool in_ledger;
};
extern const struct part run_parts[]; /* Ends with a NULL `insert`. */

/* Any ARRAY, whatever its items. */
struct __attribute__((may_alias)) any_array {
	char *items;
	size_t count, capacity;
};

/* A batch is alive while some process holds its lock. */
bool batch_lock(struct db *db, int64_t batch_id);
bool batch_is_alive(const struct db *db, int64_t batch_id);
