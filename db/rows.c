#include "db/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "db/internal.h"

static void finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}
#define scoped_prepared __attribute__((cleanup(finalize)))

/* Most reals are times in whole nanoseconds, and printf is slow. False for any other number. */
static bool spell_nanoseconds(struct buffer *text, double value)
{
	char digits[sizeof "999999.999999999"], *end = digits + sizeof digits, *at = end;
	if (value != 0 && !(value >= 1e-4 && value < 1e6))
		return false;
	int64_t ns = llrint(value * 1e9);
	if ((double)ns / 1e9 != value || signbit(value))
		return false;
	for (int place = -9; place <= 0 || ns; place++, ns /= 10) {
		if (place == 0 && at < end)
			*--at = '.';
		if (place >= 0 || at < end || ns % 10)
			*--at = (char)('0' + ns % 10);
	}
	buffer_set_length(text, 0);
	buffer_add(text, at, (size_t)(end - at));
	return true;
}

/* With the fewest digits that read back as the same number. */
static void spell_real(struct buffer *text, double value)
{
	if (spell_nanoseconds(text, value))
		return;
	for (int digits = 15; digits <= 17; digits++) {
		buffer_set_length(text, 0);
		buffer_printf(text, "%.*g", digits, value);
		if (strtod(text->data, NULL) == value)
			return;
	}
}

static struct cell read_cell(sqlite3_stmt *statement, int column, struct buffer *scratch)
{
	int type = sqlite3_column_type(statement, column);
	if (type == SQLITE_NULL)
		return (struct cell){ CELL_NULL, "" };
	if (type == SQLITE_FLOAT) {
		double value = sqlite3_column_double(statement, column);
		spell_real(scratch, value);
		return (struct cell){ isfinite(value) ? CELL_NUMBER : CELL_TEXT, scratch->data };
	}
	if (type == SQLITE_BLOB) {
		const unsigned char *bytes = sqlite3_column_blob(statement, column);
		buffer_set_length(scratch, 0);
		for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
			buffer_printf(scratch, "%02x", bytes[i]);
		return (struct cell){ CELL_TEXT, buffer_text(scratch) };
	}
	return (struct cell){ type == SQLITE_INTEGER ? CELL_NUMBER : CELL_TEXT,
			      statement_text(statement, column) };
}

/* Returns SQLite's last code. */
static int send_rows(sqlite3_stmt *statement, const struct row_sink *sink)
{
	int code = sqlite3_step(statement);
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return code;
	size_t count = (size_t)sqlite3_column_count(statement);
	scoped_free const char **names = xcalloc(count, sizeof(char *));
	scoped_free struct cell *cells = xcalloc(count, sizeof *cells);
	scoped_free struct buffer *scratch = xcalloc(count, sizeof *scratch);
	for (size_t i = 0; i < count; i++)
		names[i] = sqlite3_column_name(statement, (int)i);
	sink->header(sink->user, names, count);
	for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
		for (size_t i = 0; i < count; i++)
			cells[i] = read_cell(statement, (int)i, &scratch[i]);
		sink->row(sink->user, cells, count);
	}
	for (size_t i = 0; i < count; i++)
		buffer_free(&scratch[i]);
	return code;
}

static void list_views(struct db *db, struct strlist *views)
{
	struct error ignored;
	scoped_statement sqlite3_stmt *rows = statement_get(db, "views", &ignored);
	while (statement_step(db, rows, &ignored) > 0)
		strlist_add(views, statement_text(rows, 0));
}

static int no_such_view(struct db *db, const char *name, struct error *err)
{
	scoped_strlist struct strlist views = { 0 };
	struct suggestion near = { .word = name };
	list_views(db, &views);
	array_each(view, &views)
		suggestion_offer(&near, *view);
	scoped_free char *listed = strlist_join(&views, ", ");
	scoped_free char *all = xasprintf("choose from %s", listed);
	return error_input(err, "no such view: %s; %s", name, suggestion_hint(&near, "", all).text);
}

static int explain_sql_error(struct db *db, struct error *err)
{
	static const char no_table[] = "no such table: ";
	int code = sqlite3_errcode(db->sqlite);
	scoped_free char *message = xstrdup(sqlite3_errmsg(db->sqlite));
	if (code != SQLITE_ERROR && code != SQLITE_AUTH)
		return db_fail(db, err);
	if (text_starts_with(message, no_table))
		return no_such_view(db, message + strlen(no_table), err);
	return error_input(err, "%s; 'PRAGMA table_info(results)' lists a view's columns", message);
}

/* sqlite3_stmt_readonly misses these: they change other files, or act while being prepared. */
static int allow_only_reading(void *user, int action, const char *name, const char *value,
			      const char *database, const char *view)
{
	(void)user, (void)database, (void)view;
	bool describes = name && (strcasestr(name, "info") || strcasestr(name, "_list") ||
				  strcasestr(name, "_check"));
	bool sets = action == SQLITE_PRAGMA && value && !describes;
	return action == SQLITE_ATTACH || sets ? SQLITE_DENY : SQLITE_OK;
}

int db_query(struct db *db, const char *sql, const struct row_sink *sink, struct error *err)
{
	scoped_prepared sqlite3_stmt *statement = NULL;
	scoped_prepared sqlite3_stmt *second = NULL;
	sqlite3_set_authorizer(db->sqlite, allow_only_reading, NULL);
	int code = sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, &sql);
	bool more = code == SQLITE_OK &&
		    (sqlite3_prepare_v2(db->sqlite, sql, -1, &second, NULL) != SQLITE_OK || second);
	sqlite3_set_authorizer(db->sqlite, NULL, NULL);
	if (code != SQLITE_OK && code != SQLITE_AUTH &&
	    !strstr(sqlite3_errmsg(db->sqlite), "cannot modify"))
		return explain_sql_error(db, err);
	if (code != SQLITE_OK || (statement && !sqlite3_stmt_readonly(statement)))
		return error_input(
			err, "query cannot change the results; to change %s, use the sqlite3 shell",
			db->path);
	if (!statement || more)
		return error_input(err,
				   "query takes one statement, such as 'SELECT * FROM results'");
	return send_rows(statement, sink) == SQLITE_DONE ? 0 : explain_sql_error(db, err);
}

int db_view_rows(struct db *db, const char *view, const struct selection *selection,
		 const struct row_sink *sink, struct error *err)
{
	scoped_strlist struct strlist views = { 0 };
	list_views(db, &views);
	if (!strlist_has(&views, view))
		return no_such_view(db, view, err);
	bool of_batches = text_equal(view, "batches") || text_equal(view, "suites");
	scoped_free char *pattern =
		sql_named(statements_sql, of_batches ? "view_of_batches" : "view_of_runs");
	scoped_buffer struct buffer ids = { 0 };
	buffer_add_char(&ids, '[');
	array_each(id, &selection->run_ids)
		buffer_printf(&ids, "%s%" PRId64, ids.length > 1 ? "," : "", *id);
	buffer_add_char(&ids, ']');

	scoped_prepared sqlite3_stmt *statement = NULL;
	char *sql = sqlite3_mprintf(pattern, view);
	int code = sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL);
	sqlite3_free(sql);
	if (code != SQLITE_OK)
		return db_fail(db, err);
	sqlite3_bind_text(statement, 1, ids.data, -1, SQLITE_STATIC);
	return send_rows(statement, sink) == SQLITE_DONE ? 0 : db_fail(db, err);
}
