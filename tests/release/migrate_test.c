/* Migrations that a later format may need, tried on a database with one run and its phase. */
#include <unistd.h>

#include "base/files.h"
#include "db/migrate.h"
#include "db/store.h"
#include "tests/unit.h"

#define REBUILD_RUN(condition)                                            \
	"PRAGMA user_version = 99; PRAGMA legacy_alter_table = ON;"       \
	"CREATE TABLE new_run (run_id INTEGER PRIMARY KEY);"              \
	"INSERT INTO new_run SELECT run_id FROM run WHERE " condition ";" \
	"DROP TABLE run; ALTER TABLE new_run RENAME TO run;"

static int open_with_one_run(void **state)
{
	struct error err;
	scoped_free char *path = xasprintf("%s/netbench-test-XXXXXX", temporary_folder());
	scoped_batch struct batch batch;
	scoped_result struct result result;
	close(mkstemp(path));
	struct db *db = db_open(path, DB_WRITE, &err);
	batch_init(&batch);
	batch.kind = "time";
	assert_int_equal(db_add_batch(db, &batch, &err), 0);
	result_init(&result);
	result.batch_id = batch.batch_id;
	result.case_name = "case";
	result.status = STATUS_OK;
	*array_push(&result.phases) = (struct phase){ "start", .figures = FIGURES_UNKNOWN };
	assert_int_equal(db_store_result(db, &result, &err), 0);
	db_close(db); /* Its batch must have ended. */
	*state = db_open(path, DB_WRITE, &err);
	return 0;
}

static int remove_database(void **state)
{
	scoped_free char *path = xstrdup(db_path(*state));
	db_close(*state);
	return unlink(path);
}

static int64_t ask(struct db *db, const char *sql)
{
	struct error err;
	scoped_statement sqlite3_stmt *statement = statement_keep(db, sql, sql, &err);
	assert_int_equal(statement_step(db, statement, &err), 1);
	return sqlite3_column_int64(statement, 0);
}

static int migrate_by(struct db *db, const char *script)
{
	struct error err;
	scoped_free const char **scripts =
		xcalloc((size_t)format_migrations.count + 1, sizeof *scripts);
	scripts[format_migrations.count] = script;
	return format_migrate(db, &(struct migrations){ scripts, format_migrations.count + 1 },
			      &err);
}

static void rebuilding_the_table_of_runs_keeps_their_parts(void **state)
{
	assert_int_equal(migrate_by(*state, REBUILD_RUN("1")), 0);
	assert_int_equal(ask(*state, "PRAGMA user_version"), 99);
	assert_int_equal(ask(*state, "SELECT count(*) FROM run_phase"), 1);
	assert_int_equal(ask(*state, "PRAGMA foreign_keys"), 1);
}

static void one_that_loses_a_run_or_fails_changes_nothing(void **state)
{
	assert_int_equal(migrate_by(*state, REBUILD_RUN("0")), -1);
	assert_int_equal(migrate_by(*state, REBUILD_RUN("1") "NO SUCH STATEMENT;"), -1);
	assert_int_equal(ask(*state, "PRAGMA user_version"), format_migrations.count);
	assert_int_equal(
		ask(*state,
		    "SELECT count(*) FROM results NATURAL JOIN (SELECT run_id FROM phases)"),
		1);
}

#define ON_DATABASE(test) cmocka_unit_test_setup_teardown(test, open_with_one_run, remove_database)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_DATABASE(rebuilding_the_table_of_runs_keeps_their_parts),
		ON_DATABASE(one_that_loses_a_run_or_fails_changes_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
