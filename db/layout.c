/* Moves records into statements and out of rows, field by field. */
#include <string.h>
#include <sys/param.h>

#include "db/internal.h"

#define PART(name, member, in_ledger)                                                             \
	{                                                                                         \
		"insert_" #name, "select_" #name, name##_fields, offsetof(struct result, member), \
			sizeof(struct name), in_ledger                                            \
	}

const struct part run_parts[] = {
	PART(phase, phases, false),
	PART(span, spans, false),
	PART(crash, crashes, false),
	PART(stack, stacks, false),
	PART(metric, metrics, false),
	PART(info, info, false),
	PART(finding, findings, false),
	PART(request, ledger.requests, true),
	PART(connection, ledger.connections, true),
	{ 0 },
};

const struct layout *layout_of(struct db *db, sqlite3_stmt *statement, const struct field *fields)
{
	struct map_entry *entry = map_put(&db->layouts, &statement, sizeof statement);
	if (entry->value)
		return entry->value;
	struct layout *layout = entry->value = xcalloc(1, sizeof *layout);
	int columns = sqlite3_column_count(statement);
	layout->count =
		MIN(columns ? columns : sqlite3_bind_parameter_count(statement), MOST_COLUMNS);
	for (int i = 0; i < layout->count; i++) {
		const char *name =
			columns ? sqlite3_column_name(statement, i)
				: sqlite3_bind_parameter_name(statement, i + 1) + strlen(":");
		layout->fields[i] = fields_find(fields, name);
	}
	return layout;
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

static void load_field(sqlite3_stmt *statement, int at, enum field_type type, void *value,
		       struct map *strings)
{
	bool null = sqlite3_column_type(statement, at) == SQLITE_NULL;
	switch (type) {
	case FIELD_TEXT:
		*(const char **)value = map_intern(strings, statement_text(statement, at));
		break;
	case FIELD_INTEGER:
		*(int64_t *)value = null ? UNKNOWN : sqlite3_column_int64(statement, at);
		break;
	case FIELD_REAL:
		*(double *)value = null ? NAN : sqlite3_column_double(statement, at);
		break;
	case FIELD_BOOL:
		*(bool *)value = sqlite3_column_int(statement, at);
		break;
	case FIELD_STATUS:
		if (!status_parse(statement_text(statement, at), value))
			*(enum status *)value = STATUS_FAILED;
		break;
	}
}

void layout_load(const struct layout *layout, sqlite3_stmt *statement, void *record,
		 struct map *strings)
{
	for (int i = 0; i < layout->count; i++)
		if (layout->fields[i])
			load_field(statement, i, layout->fields[i]->type,
				   field_address(layout->fields[i], record), strings);
}
