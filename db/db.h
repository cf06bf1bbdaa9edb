/* The results file. Only db/ holds SQL or calls SQLite; docs/database.md describes the format. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum db_access {
	DB_READ,  /* The file must exist, and may be read-only. */
	DB_WRITE, /* Creates it if need be. */
};

struct db;

/*
 * Opens `path`, else $NETBENCH_DB, else ./netbench.db. A writer migrates an older format, and a
 * reader leaves it as it is. Marks the runs of dead netbench processes as interrupted. A foreign or
 * newer file is refused untouched. Returns NULL with err set. Open a file only once in a process,
 * or its locks are lost.
 */
struct db *db_open(const char *path, enum db_access access, struct error *err);
bool db_exists(const char *path); /* Whether db_open would find anything there. */
void db_close(struct db *db);	  /* Accepts NULL. Rolls back what was not committed. */
const char *db_path(const struct db *db);

/* Whether this names a database, the open one or any other, which no output should replace. */
bool db_is_results_file(const struct db *db, const char *path);

static inline void db_close_pointer(struct db **db)
{
	db_close(*db);
}
#define scoped_db __attribute__((cleanup(db_close_pointer)))

/* Makes several calls all or nothing. They nest; any error inside rolls back the outermost. */
int db_begin(struct db *db, struct error *err);
/* Commits if `outcome` is 0 or more, else rolls back. Returns it, or -1 if the commit fails. */
int db_end(struct db *db, int outcome, struct error *err);
