/* What the files of db/ share. */
#pragma once

#include <sqlite3.h>

#include "base/map.h"
#include "db/load.h"
#include "record/fields.h"
#include "record/result.h"

struct db {
	sqlite3 *sqlite;
	char *path;
	int lock_fd;	       /* The same file again, for the locks that say which batches live. */
	int transaction_depth; /* Of db_begin. */
	bool said_waiting;
	bool is_copy;	       /* `sqlite` is a private copy of the file, in this format. */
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
/* The same in two steps, for a statement that is put together in C. */
sqlite3_stmt *statement_kept(const struct db *db, const char *name); /* Or NULL. */
sqlite3_stmt *statement_keep(struct db *db, const char *name, const char *sql, struct error *err);
/* As statement_get, with its first parameter bound. */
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

/* Which field goes with each of a statement's parameters or columns; NULL for the row's key. */
struct layout {
	int count;
	const struct field *fields[];
};

/* A table whose rows are records. */
struct record_table {
	const char *name;
	const struct field *fields;
	/* The rest is for the table of one of a result's arrays, whose key is run_id and position.
	 */
	size_t offset, item_bytes;
	enum detail detail; /* The least that loads it. */
	bool in_ledger;	    /* Whose pool then owns its text. */
};

extern const struct record_table batch_table, run_table;
extern const struct record_table run_parts[]; /* Ends with a NULL name. */

/*
 * These are prepared once, and give NULL with err set. The first parameters are those of the key,
 * in the table of a run's part.
 */
sqlite3_stmt *layout_insert(struct db *db, const struct record_table *table, struct error *err);
sqlite3_stmt *layout_select_part(struct db *db, const struct record_table *part, struct error *err);
/* Worked out once. NULL, with err set, if one of the statement's columns is no field. */
const struct layout *layout_of(struct db *db, sqlite3_stmt *statement,
			       const struct record_table *table, struct error *err);
/* The record's text must outlive the step. */
void layout_bind(const struct layout *layout, sqlite3_stmt *statement, const void *record);
void layout_load(const struct layout *layout, sqlite3_stmt *statement, void *record,
		 struct map *strings);

/*
 * Each step of layout_select_part calls the SQL function add_row, which appends the row to the
 * result. That takes a quarter less time than asking for its columns one by one. Bind the loader,
 * as a pointer, and then the run's id.
 */
struct part_loader {
	const struct record_table *part;
	struct result *result;
};
#define PART_LOADER "part_loader"
void layout_add_row(sqlite3_context *context, int count, sqlite3_value **values);

/* Any ARRAY, whatever its items. */
struct __attribute__((may_alias)) any_array {
	char *items;
	size_t count, capacity;
};

/* A batch is alive while some process holds its lock. */
bool batch_lock(struct db *db, int64_t batch_id);
bool batch_is_alive(const struct db *db, int64_t batch_id);
bool batch_any_is_alive(const struct db *db); /* False where the file system cannot tell. */
