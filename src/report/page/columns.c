#include "report/page/columns.h"

#include <ctype.h>

#include "base/text.h"
#include "base/units.h"
#include "report/emit.h"

#define LEAST_REPEATS 3 /* Fewer are shorter written out. */

/* The headers Range and Content-Range differ in every row, and say little more than these. */
static const char *const copied_fields[] = {
	"connection",  "phase",	     "protocol", "method", "url",   "range_start",
	"http_status", "body_bytes", "complete", "exact",  "cache",
};

static double microseconds(double seconds)
{
	return rint(seconds * 1e6);
}

static double start_us(const struct request *request)
{
	return microseconds(request->start_s);
}

static double wait_us(const struct request *request)
{
	return microseconds(request->response_start_s) - start_us(request);
}

static double took_us(const struct request *request)
{
	return microseconds(request->end_s) - start_us(request);
}

static double range_bytes(const struct request *request)
{
	if (request->range_start == UNKNOWN || request->range_end == UNKNOWN)
		return NAN;
	return (double)request->range_end - (double)request->range_start + 1;
}

static double object_bytes(const struct request *request)
{
	const char *slash = request->content_range ? strrchr(request->content_range, '/') : NULL;
	int64_t bytes;
	return slash && parse_integer(slash + 1, &bytes) && bytes >= 0 ? (double)bytes : NAN;
}

static const struct {
	const char *name;
	double (*value)(const struct request *request);
} derived_columns[] = {
	{ "start_us", start_us },	{ "wait_us", wait_us },		  { "took_us", took_us },
	{ "range_bytes", range_bytes }, { "object_bytes", object_bytes },
};

struct texts {
	struct map places; /* From a text to its index, plus 1. */
	ARRAY(const char *) list;
};

static double text_index(struct texts *texts, const char *text)
{
	if (!text)
		return NAN;
	struct map_entry *entry = map_put(&texts->places, text, strlen(text));
	if (!entry->value) {
		*array_push(&texts->list) = text;
		entry->value = (void *)texts->list.count;
	}
	return (double)((size_t)entry->value - 1);
}

static void emit_texts(struct buffer *out, const struct texts *texts)
{
	const char *before = "";
	emit_open(out, "texts", '[');
	array_each(item, &texts->list) {
		const char *text = *item;
		size_t length = strlen(text), before_length = strlen(before), head = 0, tail = 0;
		while (text[head] && isascii(text[head]) && text[head] == before[head])
			head++;
		while (head + tail < length && tail < before_length &&
		       isascii(text[length - tail - 1]) &&
		       text[length - tail - 1] == before[before_length - tail - 1])
			tail++;
		scoped_free char *middle = xstrndup(text + head, length - head - tail);
		emit_number(out, NULL, (double)head);
		emit_number(out, NULL, (double)tail);
		emit_text(out, NULL, middle);
		before = text;
	}
	emit_close(out, ']');
}

static bool is_same(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

/* Overwrites the values. */
static void emit_column(struct buffer *out, const char *name, double *values, size_t count)
{
	double last = 0;
	for (size_t i = 0; i < count; i++) {
		/* Past 2^52 a difference is rounded, and would spoil every value after it. */
		double value = fabs(values[i]) < 0x1p52 ? values[i] : NAN;
		values[i] = value - last;
		last = isnan(value) ? last : value;
	}
	emit_open(out, name, '[');
	for (size_t i = 0, same; i < count; i += same) {
		for (same = 1; i + same < count && is_same(values[i + same], values[i]);)
			same++;
		if (same < LEAST_REPEATS) {
			emit_number(out, NULL, values[i]);
			same = 1;
			continue;
		}
		emit_open(out, NULL, '[');
		emit_number(out, NULL, values[i]);
		emit_number(out, NULL, (double)same);
		emit_close(out, ']');
	}
	emit_close(out, ']');
}

static double field_value(const struct field *field, const struct request *request,
			  struct texts *texts)
{
	if (field->type == FIELD_TEXT)
		return text_index(texts, *(const char **)field_address(field, request));
	return field_number(field, request);
}

void columns_emit(struct buffer *out, const struct request *requests, size_t count)
{
	struct texts texts = { 0 };
	scoped_free double *values = xcalloc(count + 1, sizeof *values);
	emit_number(out, "count", (double)count);
	emit_open(out, "columns", '{');
	for (size_t column = 0; column < ARRAY_LENGTH(copied_fields); column++) {
		const struct field *field = fields_find(request_fields, copied_fields[column]);
		for (size_t i = 0; i < count; i++)
			values[i] = field_value(field, &requests[i], &texts);
		emit_column(out, field->name, values, count);
	}
	for (size_t column = 0; column < ARRAY_LENGTH(derived_columns); column++) {
		for (size_t i = 0; i < count; i++)
			values[i] = derived_columns[column].value(&requests[i]);
		emit_column(out, derived_columns[column].name, values, count);
	}
	emit_close(out, '}');
	emit_texts(out, &texts);
	map_free(&texts.places);
	array_free(&texts.list);
}
