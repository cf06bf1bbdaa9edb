/*
 * Opening and closing. While netbench writes, the file is in WAL mode, so that no reader can block
 * a result. The last netbench to close it returns it to a rollback journal, so that it is one file
 * that opens from a read-only folder. WAL needs shared memory, so a network file system never gets
 * it.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_system.h"
#include "base/files.h"
#include "base/text.h"
#include "db/migrate.h"

#define HEADER_BYTES 100
#define HEADER_VERSION_AT 60
#define HEADER_APPLICATION_AT 68
#define APPLICATION_ID "nbnc"
#define BATCH_LOCKS_AT (INT64_C(1) << 40) /* Far from the bytes that SQLite locks. */
#define RETRY_MS 5
#define SAY_WAITING_AFTER_MS 2000
#define GIVE_UP_AFTER_MS 600000

static struct flock batch_lock_range(int64_t batch_id)
{
	return (struct flock){ .l_type = F_WRLCK,
			       .l_start = BATCH_LOCKS_AT + batch_id,
			       .l_len = 1 };
}

bool batch_lock(struct db *db, int64_t batch_id)
{
	struct flock range = batch_lock_range(batch_id);
	return fcntl(db->lock_fd, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool batch_is_alive(const struct db *db, int64_t batch_id)
{
	struct flock range = batch_lock_range(batch_id);
	/* F_GETLK, unlike F_OFD_GETLK, also sees the lock that this process holds. */
	return fcntl(db->lock_fd, F_GETLK, &range) < 0 || range.l_type != F_UNLCK;
}

bool batch_any_is_alive(const struct db *db)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = BATCH_LOCKS_AT };
	return fcntl(db->lock_fd, F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* By hand, because SQLite may write to a file that it only opens, to recover a journal. */
static ssize_t read_header(int fd, unsigned char header[HEADER_BYTES])
{
	struct stat info;
	return fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? pread(fd, header, HEADER_BYTES, 0)
							      : -1;
}

static bool is_our_header(const unsigned char *header, ssize_t bytes)
{
	return bytes == HEADER_BYTES && memcmp(header, "SQLite format 3", 16) == 0 &&
	       memcmp(header + HEADER_APPLICATION_AT, APPLICATION_ID, 4) == 0;
}

bool db_is_results_file(const struct db *db, const char *path)
{
	unsigned char header[HEADER_BYTES];
	struct stat info;
	if (is_same_file(path, db->path)) /* Closing it again would drop our locks. */
		return true;
	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode))
		return false;
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	return is_our_header(header, read_header(fd, header));
}

static int check_header(const struct db *db, enum db_access access, int64_t *version,
			struct error *err)
{
	unsigned char header[HEADER_BYTES];
	ssize_t got = read_header(db->lock_fd, header);
	if (got == 0)
		return access == DB_WRITE ? 0
					  : error_input(err, "%s holds no results yet", db->path);
	if (!is_our_header(header, got))
		return error_input(err,
				   "%s is not a netbench database; pass another file with --db",
				   db->path);
	for (int i = 0; i < 4; i++)
		*version = *version << 8 | header[HEADER_VERSION_AT + i];
	return format_refuse_newer(db, *version, format_migrations.count, err);
}

/* Adds the format that its header names to *version, which starts as 0. */
static int open_file(struct db *db, enum db_access access, int64_t *version, struct error *err)
{
	int mode = access == DB_WRITE ? O_RDWR | O_CREAT : O_RDONLY;
	db->lock_fd = open(db->path, mode | O_CLOEXEC | O_NONBLOCK, 0666);
	if (db->lock_fd >= 0)
		return check_header(db, access, version, err);
	if (access == DB_WRITE)
		return error_system(err, "cannot write %s: %m; pass another file with --db",
				    db->path);
	if (errno == ENOENT)
		return error_input(
			err,
			"no results in %s yet; run 'netbench track demo', or name another results file with --db",
			db->path);
	return error_input(err, "cannot read %s: %m", db->path);
}

/* Returns 0 to give up, which a signal also asks for. */
static int wait_for_lock(void *user, int tries)
{
	struct db *db = user;
	if (tries * RETRY_MS >= SAY_WAITING_AFTER_MS && !db->said_waiting) {
		warn_user("waiting for another program to unlock %s", db->path);
		db->said_waiting = true;
	}
	bool signalled = usleep(RETRY_MS * 1000) < 0;
	return tries * RETRY_MS < GIVE_UP_AFTER_MS && !(signalled && db->said_waiting);
}

/* Where WAL cannot be had, asking for it is no error. */
static bool is_in_wal(struct db *db)
{
	struct error ignored;
	scoped_statement sqlite3_stmt *mode = statement_get(db, "journal_mode", &ignored);
	return statement_step(db, mode, &ignored) > 0 && text_equal(statement_text(mode, 0), "wal");
}

static int start_wal(struct db *db, struct error *err)
{
	if (file_system_of(db->path).networked)
		return 0;
	/* This switch does not always go through the busy handler. */
	sqlite3_busy_handler(db->sqlite, NULL, NULL);
	for (int tries = 0; statement_run(db, "use_wal", err) < 0; tries++)
		if (sqlite3_errcode(db->sqlite) != SQLITE_BUSY || !wait_for_lock(db, tries))
			return -1;
	sqlite3_busy_handler(db->sqlite, wait_for_lock, db);
	return is_in_wal(db) ? statement_run(db, "sync_for_wal", err) : 0;
}

/* Where it cannot be written, db_load_result still reports such a run as interrupted. */
static void interrupt_orphans(struct db *db)
{
	struct error ignored;
	id_list batches = { 0 };
	statement_ids(db, "running_batches", &batches, &ignored);
	array_each(id, &batches)
		if (!batch_is_alive(db, *id))
			statement_run_for_id(db, "interrupt_batch", *id, &ignored);
	array_free(&batches);
}

static int connect_sqlite(struct db *db, const char *name, int mode, struct error *err)
{
	if (sqlite3_open_v2(name, &db->sqlite, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		return db_fail(db, err);
	/* It may be a stranger's. */
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_create_function(db->sqlite, "add_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
				layout_add_row, NULL, NULL);
	sqlite3_busy_handler(db->sqlite, wait_for_lock, db);
	return statement_run(db, "prepare_connection", err);
}

static void forget_statements(struct db *db)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&db->statements, entry));)
		sqlite3_finalize(entry->value);
	for (struct map_entry *entry = NULL; (entry = map_next(&db->layouts, entry));)
		free(entry->value);
	map_free(&db->statements);
	map_free(&db->layouts);
}

/* An empty name gives a temporary file, which SQLite removes at once. */
static int switch_to_copy(struct db *db, struct error *err)
{
	sqlite3 *original = db->sqlite;
	forget_statements(db);
	db->is_copy = true;
	int outcome = connect_sqlite(db, "", SQLITE_OPEN_READWRITE, err);
	if (outcome == 0) {
		sqlite3_backup *backup = sqlite3_backup_init(db->sqlite, "main", original, "main");
		int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
		sqlite3_backup_finish(backup);
		if (code != SQLITE_DONE)
			outcome = error_system(
				err,
				"cannot make a working copy of %s, which has an older format: %s; set TMPDIR to a folder with free space",
				db->path, sqlite3_errstr(code));
	}
	sqlite3_close(original);
	return outcome;
}

static int reach_this_format(struct db *db, enum db_access access, struct error *err)
{
	int64_t version;
	if (format_read(db, &version, err) < 0)
		return -1;
	if (version == format_migrations.count)
		return 0;
	if (access == DB_READ && switch_to_copy(db, err) < 0)
		return -1;
	return format_migrate(db, &format_migrations, err);
}

static int open_database(struct db *db, enum db_access access, struct error *err)
{
	int64_t version = 0;
	/* SQLite gives names such as ":memory:" and "file:x" a meaning of its own. */
	scoped_free char *path = xasprintf("%s%s", *db->path == '/' ? "" : "./", db->path);
	if (open_file(db, access, &version, err) < 0)
		return -1;
	bool hands_off = access == DB_READ && version < format_migrations.count;
	if (connect_sqlite(db, path, hands_off ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE,
			   err) < 0 ||
	    reach_this_format(db, access, err) < 0)
		return -1;
	if (access == DB_WRITE &&
	    (statement_run(db, "shrink_cache", err) < 0 || start_wal(db, err) < 0))
		return -1;
	interrupt_orphans(db);
	return 0;
}

static void release(struct db *db)
{
	forget_statements(db);
	sqlite3_close(db->sqlite);
	close_descriptor(&db->lock_fd); /* Last: closing it drops SQLite's locks too. */
	free(db->path);
	free(db);
}

static const char *chosen_path(const char *path)
{
	if (!path)
		path = getenv("NETBENCH_DB");
	return path && *path ? path : "netbench.db";
}

bool db_exists(const char *path)
{
	struct stat info;
	return stat(chosen_path(path), &info) == 0 && info.st_size > 0;
}

struct db *db_open(const char *path, enum db_access access, struct error *err)
{
	struct db *db = xcalloc(1, sizeof *db);
	db->path = xstrdup(chosen_path(path));
	if (open_database(db, access, err) == 0)
		return db;
	release(db);
	return NULL;
}

/* A case's `git clean` can remove the file under us, and SQLite then writes on into nothing. */
static bool was_removed(const struct db *db)
{
	struct stat info;
	return !db->is_copy && fstat(db->lock_fd, &info) == 0 && info.st_nlink == 0 &&
	       sqlite3_total_changes(db->sqlite);
}

static void rescue(struct db *db)
{
	struct error err;
	scoped_free char *path =
		xasprintf("%s.rescued-%d", sqlite3_db_filename(db->sqlite, "main"), getpid());
	scoped_statement sqlite3_stmt *statement = statement_get(db, "copy_into", &err);
	if (statement)
		sqlite3_bind_text(statement, 1, path, -1, SQLITE_TRANSIENT);
	if (statement_step(db, statement, &err) < 0)
		warn_user("%s was removed while in use, and its results are lost: %s", db->path,
			  err.message);
	else
		warn_user("%s was removed while in use; its results are in %s", db->path, path);
}

void db_close(struct db *db)
{
	struct error ignored;
	if (!db)
		return;
	sqlite3_busy_handler(db->sqlite, NULL, NULL);
	if (!sqlite3_get_autocommit(db->sqlite))
		statement_run(db, "roll_back", &ignored);
	if (was_removed(db))
		rescue(db);
	else /* Fails while another program has the file open; the next to close it tries again. */
		statement_run(db, "use_journal", &ignored);
	release(db);
}

const char *db_path(const struct db *db)
{
	return db->path;
}

int db_begin(struct db *db, struct error *err)
{
	if (db->transaction_depth == 0 && statement_run(db, "begin", err) < 0)
		return -1;
	db->transaction_depth++;
	return 0;
}

int db_end(struct db *db, int outcome, struct error *err)
{
	struct error ignored;
	if (--db->transaction_depth > 0)
		return outcome;
	if (outcome >= 0 && statement_run(db, "commit", err) == 0)
		return outcome;
	statement_run(db, "roll_back", &ignored);
	return -1;
}
