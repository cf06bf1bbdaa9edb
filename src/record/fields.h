/* The records' fields by name, so that storing, loading and budgets need no code per field. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum field_type { FIELD_TEXT, FIELD_INTEGER, FIELD_REAL, FIELD_BOOL, FIELD_STATUS };

struct field {
	const char *name; /* The same in C, SQL and JSON. NULL ends a table. */
	enum field_type type;
	size_t offset;
	bool of_batch; /* A result has it from its batch, with which it is stored. */
};

extern const struct field batch_fields[], result_fields[], phase_fields[], span_fields[],
	request_fields[], connection_fields[], crash_fields[], stack_fields[], metric_fields[],
	info_fields[], finding_fields[], file_fields[], file_access_fields[], profile_row_fields[],
	time_spent_fields[], moment_fields[];

const struct field *fields_find(const struct field *fields, const char *name); /* Or NULL. */
void fields_set_unknown(const struct field *fields, void *record);	       /* Numbers only. */

bool field_is_numeric(const struct field *field);
double field_number(const struct field *field, const void *record); /* NAN if unknown. */

static inline void *field_address(const struct field *field, const void *record)
{
	return (char *)record + field->offset;
}
