#include "report/emit.h"

#include "base/json.h"
#include "base/text.h"
#include "record/result.h"

static void begin_value(struct buffer *out, const char *key)
{
	if (out->length && !strchr("[{", out->data[out->length - 1]))
		buffer_add_char(out, ',');
	if (key) {
		json_add_string(out, key);
		buffer_add_char(out, ':');
	}
}

void emit_open(struct buffer *out, const char *key, char bracket)
{
	begin_value(out, key);
	buffer_add_char(out, bracket);
}

void emit_close(struct buffer *out, char bracket)
{
	buffer_add_char(out, bracket);
}

void emit_text(struct buffer *out, const char *key, const char *text)
{
	if (!text && key)
		return;
	begin_value(out, key);
	if (text)
		json_add_string(out, text);
	else
		buffer_add_text(out, "null");
}

void emit_number(struct buffer *out, const char *key, double number)
{
	if (!isfinite(number)) {
		emit_text(out, key, NULL);
		return;
	}
	begin_value(out, key);
	buffer_printf(out, "%.*g", number == rint(number) ? 17 : 10, number);
}

void emit_flag(struct buffer *out, const char *key, bool flag)
{
	emit_number(out, key, flag ? 1 : NAN);
}

static bool is_listed(const char *const *names, const char *name)
{
	for (; names && *names; names++)
		if (text_equal(*names, name))
			return true;
	return false;
}

void emit_fields(struct buffer *out, const struct field *fields, const void *record,
		 const char *const *skipped)
{
	for (const struct field *field = fields; field->name; field++) {
		const void *address = field_address(field, record);
		if (is_listed(skipped, field->name))
			continue;
		if (field->type == FIELD_TEXT)
			emit_text(out, field->name, *(const char *const *)address);
		else if (field->type == FIELD_STATUS)
			emit_text(out, field->name, status_name(*(const enum status *)address));
		else
			emit_number(out, field->name, field_number(field, record));
	}
}

void emit_derived_figures(struct buffer *out, const struct result *result,
			  const struct phase *phase)
{
#define EMIT(id, name, ...)                                            \
	emit_number(out, #name,                                        \
		    phase ? phase_figure(&phase->figures, FIGURE_##id) \
			  : result_figure(result, FIGURE_##id));
	FIGURE_TABLE(FIGURE_NONE, FIGURE_NONE, EMIT)
}

void emit_record_array(struct buffer *out, const char *key, const struct field *fields,
		       const void *items, size_t count, size_t item_bytes,
		       const char *const *skipped)
{
	if (!count)
		return;
	emit_open(out, key, '[');
	for (size_t i = 0; i < count; i++) {
		emit_open(out, NULL, '{');
		emit_fields(out, fields, (const char *)items + i * item_bytes, skipped);
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

void emit_tone(struct buffer *out, enum tone tone)
{
	static const char *const names[] = {
		[TONE_PLAIN] = "",    [TONE_BOLD] = "",	    [TONE_DIM] = "dim",
		[TONE_GOOD] = "good", [TONE_WARN] = "warn", [TONE_BAD] = "bad"
	};
	emit_text(out, "tone", names[tone]);
}

void emit_table(struct buffer *out, const char *key, const struct table *table)
{
	size_t count = table->columns.count;
	scoped_free bool *needless = xcalloc(count + 1, sizeof *needless);
	if (!table->cells.count)
		return;
	emit_open(out, key, '{');
	emit_open(out, "columns", '[');
	for (size_t i = 0; i < count; i++) {
		const struct table_column *column = &table->columns.items[i];
		if ((needless[i] = table_column_is_needless(table, i)))
			continue;
		emit_open(out, NULL, '{');
		emit_text(out, "heading", column->heading);
		emit_flag(out, "is_number", column->align == ALIGN_RIGHT);
		emit_flag(out, "is_spare", column->spare);
		emit_close(out, '}');
	}
	emit_close(out, ']');
	emit_open(out, "rows", '[');
	for (size_t row = 0; row < table->cells.count; row += count) {
		emit_open(out, NULL, '[');
		for (size_t i = 0; i < count; i++) {
			if (needless[i])
				continue;
			emit_open(out, NULL, '{');
			emit_text(out, "text", table->cells.items[row + i].text);
			emit_tone(out, table->cells.items[row + i].tone);
			emit_close(out, '}');
		}
		emit_close(out, ']');
	}
	emit_close(out, ']');
	emit_close(out, '}');
}
