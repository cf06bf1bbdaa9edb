/*
 * Writes JSON in one pass, safe inside a script element. Commas take care of themselves.
 * `key` is NULL inside an array. An unknown member of an object is left out.
 */
#pragma once

#include "base/buffer.h"
#include "record/fields.h"
#include "record/result.h"
#include "report/table.h"

void emit_open(struct buffer *out, const char *key, char bracket);
void emit_close(struct buffer *out, char bracket);
void emit_text(struct buffer *out, const char *key, const char *text);
void emit_number(struct buffer *out, const char *key, double number);
void emit_flag(struct buffer *out, const char *key, bool flag); /* Left out if false. */

void emit_tone(struct buffer *out, enum tone tone); /* As `tone`, a class of the page. */
/* Its `columns` and `rows` as the terminal spells them; left out if it is empty. */
void emit_table(struct buffer *out, const char *key, const struct table *table);

/* The record's fields as members of the open object, but for those in the NULL-ended `skipped`. */
void emit_fields(struct buffer *out, const struct field *fields, const void *record,
		 const char *const *skipped);

/* The figures that are no fields: of the phase, or without one of the result. */
void emit_derived_figures(struct buffer *out, const struct result *result,
			  const struct phase *phase);
/* An ARRAY of records as an array of objects; left out if it is empty. */
#define emit_records(out, key, fields, array, skipped)                      \
	emit_record_array(out, key, fields, (array)->items, (array)->count, \
			  sizeof *(array)->items, skipped)
void emit_record_array(struct buffer *out, const char *key, const struct field *fields,
		       const void *items, size_t count, size_t item_bytes,
		       const char *const *skipped);
