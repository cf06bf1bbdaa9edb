/* Moves records into statements and out of rows, field by field. */
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "db/internal.h"

/* clang-format off */
#define PART(name, member, detail, in_ledger) \
	{ "run_" #name, name##_fields, offsetof(struct result, member), sizeof(struct name), \
	  detail, in_ledger }
/* clang-format on */

const struct record_table batch_table = { "batch", batch_fields };
const struct record_table run_table = { "run", result_fields };
const struct record_table run_parts[] = {
	PART(metric, metrics, FIGURES_ONLY, false),
	PART(info, info, FIGURES_ONLY, false),
	PART(phase, phases, WITHOUT_LEDGER, false),
	PART(span, spans, WITHOUT_LEDGER, false),
	PART(crash, crashes, WITHOUT_LEDGER, false),
	PART(stack, stacks, WITHOUT_LEDGER, false),
	PART(finding, findings, WITHOUT_LEDGER, false),
	PART(time_spent, time_spent, WITHOUT_LEDGER, false),
	PART(profile_row, profile, WITHOUT_LEDGER, false),
	PART(moment, moments, WITH_LEDGER, false),
	PART(request, ledger.requests, WITH_LEDGER, true),
	PART(connection, ledger.connections, WITH_LEDGER, true),
	PART(file, ledger.files, WITH_LEDGER, true),
	PART(file_access, ledger.file_accesses, WITH_LEDGER, true),
	{ 0 },
};

static bool is_key(const struct record_table *table, const char *name)
{
	return table->item_bytes && (text_equal(name, "run_id") || text_equal(name, "position"));
}

const struct layout *layout_of(struct db *db, sqlite3_stmt *statement,
			       const struct record_table *table, struct error *err)
{
	struct map_entry *entry = map_put(&db->layouts, &statement, sizeof statement);
	if (entry->value)
		return entry->value;
	int columns = sqlite3_column_count(statement);
	int count = columns ? columns : sqlite3_bind_parameter_count(statement);
	scoped_free struct layout *layout =
		xmalloc(sizeof *layout + (size_t)count * sizeof *layout->fields);
	for (layout->count = 0; layout->count < count; layout->count++) {
		int at = layout->count;
		const char *name = columns ? sqlite3_column_name(statement, at)
					   : sqlite3_bind_parameter_name(statement, at + 1) + 1;
		layout->fields[at] = fields_find(table->fields, name);
		if (layout->fields[at] || is_key(table, name))
			continue;
		error_format(
			err, EXIT_BAD_INPUT,
			"%s has a column that netbench does not know, %s.%s; drop it with sqlite3",
			db->path, table->name, name);
		return NULL;
	}
	return entry->value = take(layout);
}

/* Appends the names of the table's columns, each between `before` and `after`. */
static void list_columns(struct buffer *sql, const struct record_table *table, const char *before,
			 const char *after)
{
	if (table->item_bytes)
		buffer_printf(sql, "%srun_id%s,%sposition%s,", before, after, before, after);
	for (const struct field *field = table->fields; field->name; field++)
		if (!field->of_batch)
			buffer_printf(sql, "%s%s%s,", before, field->name, after);
	buffer_set_length(sql, sql->length - strlen(","));
}

sqlite3_stmt *layout_insert(struct db *db, const struct record_table *table, struct error *err)
{
	scoped_buffer struct buffer sql = { 0 };
	scoped_free char *name = xasprintf("insert %s", table->name);
	sqlite3_stmt *statement = statement_kept(db, name);
	if (statement)
		return statement;
	buffer_printf(&sql, "INSERT INTO %s (", table->name);
	list_columns(&sql, table, "[", "]");
	buffer_add_text(&sql, ") VALUES (");
	list_columns(&sql, table, ":", "");
	buffer_add_char(&sql, ')');
	return statement_keep(db, name, sql.data, err);
}

sqlite3_stmt *layout_select_part(struct db *db, const struct record_table *part, struct error *err)
{
	scoped_buffer struct buffer sql = { 0 };
	sqlite3_stmt *statement = statement_kept(db, part->name);
	if (statement)
		return statement;
	/* A column that is no field is an error, since a copy of the run would lack it. */
	scoped_free char *all = xasprintf("SELECT * FROM %s", part->name);
	statement = statement_kept(db, all) ?: statement_keep(db, all, all, err);
	if (!statement || !layout_of(db, statement, part, err))
		return NULL;
	buffer_add_text(&sql, "SELECT add_row(?1");
	for (const struct field *field = part->fields; field->name; field++)
		buffer_printf(&sql, ",[%s]", field->name);
	buffer_printf(&sql, ") FROM %s WHERE run_id = ?2 ORDER BY position", part->name);
	return statement_keep(db, part->name, sql.data, err);
}

static void bind_field(sqlite3_stmt *statement, int at, enum field_type type, const void *value)
{
	switch (type) {
	case FIELD_TEXT:
		sqlite3_bind_text(statement, at, *(const char *const *)value, -1, SQLITE_STATIC);
		break;
	case FIELD_INTEGER:
		if (*(const int64_t *)value == UNKNOWN)
			sqlite3_bind_null(statement, at);
		else
			sqlite3_bind_int64(statement, at, *(const int64_t *)value);
		break;
	case FIELD_REAL:
		sqlite3_bind_double(statement, at, *(const double *)value); /* NAN binds NULL. */
		break;
	case FIELD_BOOL:
		sqlite3_bind_int(statement, at, *(const bool *)value);
		break;
	case FIELD_STATUS:
		sqlite3_bind_text(statement, at, status_name(*(const enum status *)value), -1,
				  SQLITE_STATIC);
		break;
	}
}

void layout_bind(const struct layout *layout, sqlite3_stmt *statement, const void *record)
{
	for (int i = 0; i < layout->count; i++)
		if (layout->fields[i])
			bind_field(statement, i + 1, layout->fields[i]->type,
				   field_address(layout->fields[i], record));
}

struct text_owner { /* Of what is loaded: the ledger, if there is one. */
	struct map *strings;
	struct ledger *ledger;
};

/* In a ledger, a text is mostly either that of the row before or that of no other row. */
static const char *keep_text(sqlite3_value *value, const char *previous, struct text_owner owner)
{
	const char *text = (const char *)sqlite3_value_text(value);
	if (!text || !owner.ledger)
		return map_intern(owner.strings, text);
	return text_equal(text, previous) ? previous
					  : ledger_copy(owner.ledger, text, strlen(text));
}

static inline void load_field(const struct field *field, sqlite3_value *value, void *record,
			      const void *previous, struct text_owner owner)
{
	bool null = sqlite3_value_type(value) == SQLITE_NULL;
	void *member = field_address(field, record);
	const char *const *before = previous ? field_address(field, previous) : NULL;
	switch (field->type) {
	case FIELD_TEXT:
		*(const char **)member =
			null ? NULL : keep_text(value, before ? *before : NULL, owner);
		break;
	case FIELD_INTEGER:
		*(int64_t *)member = null ? UNKNOWN : sqlite3_value_int64(value);
		break;
	case FIELD_REAL:
		*(double *)member = null ? NAN : sqlite3_value_double(value);
		break;
	case FIELD_BOOL:
		*(bool *)member = sqlite3_value_int(value);
		break;
	case FIELD_STATUS:
		if (!status_parse((const char *)sqlite3_value_text(value), member))
			*(enum status *)member = STATUS_FAILED;
		break;
	}
}

void layout_load(const struct layout *layout, sqlite3_stmt *statement, void *record,
		 struct map *strings)
{
	for (int i = 0; i < layout->count; i++)
		load_field(layout->fields[i], sqlite3_column_value(statement, i), record, NULL,
			   (struct text_owner){ strings });
}

void layout_add_row(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct part_loader *loader =
		count ? sqlite3_value_pointer(*values, PART_LOADER) : NULL;
	if (!loader) {
		sqlite3_result_error(context, "add_row is for netbench's own use", -1);
		return;
	}
	const struct record_table *part = loader->part;
	struct result *result = loader->result;
	struct any_array *rows = (void *)((char *)result + part->offset);
	struct text_owner owner = { &result->strings, part->in_ledger ? &result->ledger : NULL };
	rows->items = array_reserve(rows->items, rows->count, &rows->capacity, part->item_bytes);
	char *record = rows->items + rows->count++ * part->item_bytes;
	const char *previous = rows->count > 1 ? record - part->item_bytes : NULL;
	for (int i = 1; i < count; i++)
		load_field(&part->fields[i - 1], values[i], record, previous, owner);
}
