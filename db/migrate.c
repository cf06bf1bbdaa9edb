#include "db/migrate.h"

static const char format_1_sql[] = {
#include "db/format-1.sql.inc"
	0
};

static const char format_2_sql[] = {
#include "db/format-2.sql.inc"
	0
};

static const char *const scripts[] = { format_1_sql, format_2_sql };
const struct migrations format_migrations = { scripts, ARRAY_LENGTH(scripts) };

int format_refuse_newer(const struct db *db, int64_t version, int64_t newest, struct error *err)
{
	if (version <= newest)
		return 0;
	return error_input(err, "%s has format %lld, from a newer netbench; upgrade to open it",
			   db->path, (long long)version);
}

int format_read(struct db *db, int64_t *version, struct error *err)
{
	scoped_statement sqlite3_stmt *statement = statement_get(db, "format_version", err);
	if (statement_step(db, statement, err) < 0)
		return -1;
	*version = sqlite3_column_int64(statement, 0);
	return *version < 0 ? error_input(err, "%s is damaged: it has no format version", db->path)
			    : 0;
}

/* With foreign keys off, a user's sqlite3 shell may have left such rows behind already. */
static int64_t count_orphan_rows(struct db *db, struct error *err)
{
	scoped_statement sqlite3_stmt *count = statement_get(db, "count_orphan_rows", err);
	return statement_step(db, count, err) < 0 ? -1 : sqlite3_column_int64(count, 0);
}

static int apply_scripts(struct db *db, const struct migrations *migrations, struct error *err)
{
	int64_t version; /* Again, now that nobody else can be migrating. */
	if (format_read(db, &version, err) < 0 ||
	    format_refuse_newer(db, version, migrations->count, err) < 0)
		return -1;
	if (version == migrations->count)
		return 0;
	/* It would fail to store its next run in the new tables. */
	if (version && !db->is_copy && batch_any_is_alive(db))
		return error_system(
			err,
			"an older netbench is still writing to %s; wait for it, or pass another file with --db",
			db->path);
	int64_t orphans_before = count_orphan_rows(db, err);
	if (orphans_before < 0)
		return -1;
	for (; version < migrations->count; version++)
		if (sqlite3_exec(db->sqlite, migrations->scripts[version], NULL, NULL, NULL) !=
		    SQLITE_OK)
			return db_fail(db, err);
	int64_t orphans = count_orphan_rows(db, err);
	if (orphans > orphans_before)
		return error_system(err, "upgrading %s would lose results, so it was left as it is",
				    db->path);
	return orphans < 0 ? -1 : 0;
}

int format_migrate(struct db *db, const struct migrations *migrations, struct error *err)
{
	struct error later;
	/* Dropping a table would otherwise delete every row that refers to it. */
	if (statement_run(db, "ignore_foreign_keys", err) < 0)
		return -1;
	int outcome =
		db_begin(db, err) < 0 ? -1 : db_end(db, apply_scripts(db, migrations, err), err);
	return statement_run(db, "enforce_foreign_keys", outcome < 0 ? &later : err) < 0 ? -1
											 : outcome;
}
