#include "report/page/columns.h"

#include <ctype.h>

#include "base/text.h"
#include "record/sweep.h"
#include "report/emit.h"

#define LEAST_REPEATS 3	     /* Fewer are shorter written out. */
#define LARGEST_VALUE 0x1p50 /* So that every token is exact as a JavaScript number. */
#define DIGIT_BITS 5

enum { TOKEN_UNKNOWN, TOKEN_REPEAT, TOKEN_FIRST_STEP };

/* The headers Range and Content-Range differ in every row, and say little more than the range. */
static const char *const request_columns[] = { "connection", "protocol", "http_status", "cache" };

static double microseconds(double seconds)
{
	return rint(seconds * 1e6);
}

static double known(int64_t value)
{
	return value == UNKNOWN ? NAN : (double)value;
}

static double start_us(const struct access *access)
{
	return microseconds(access->start_s);
}

static double wait_us(const struct access *access)
{
	return access->request ? microseconds(access->request->response_start_s) - start_us(access)
			       : NAN;
}

static double took_us(const struct access *access)
{
	return microseconds(access->end_s) - start_us(access);
}

static double phase(const struct access *access)
{
	return known(access->phase);
}

/* As a request asked for it. */
static double range_start(const struct access *access)
{
	return known(access->request ? access->request->range_start : access->offset);
}

static double range_bytes(const struct access *access)
{
	if (!access->request)
		return (double)access->bytes;
	return known(access->request->range_end) - range_start(access) + 1;
}

static double bytes(const struct access *access)
{
	return (double)access->bytes;
}

static double file(const struct access *access)
{
	return access->source == SOURCE_FILE ? (double)access->object : NAN;
}

static double exact(const struct access *access)
{
	return !access->request || access->request->exact;
}

static double failed(const struct access *access)
{
	return access->failed;
}

static double range_ignored(const struct access *access)
{
	return access_ignored_range_bytes(access) != UNKNOWN;
}

static const struct {
	const char *name;
	double (*value)(const struct access *access);
} number_columns[] = {
	{ "start_us", start_us },
	{ "wait_us", wait_us },
	{ "took_us", took_us },
	{ "phase", phase },
	{ "range_start", range_start },
	{ "range_bytes", range_bytes },
	{ "bytes", bytes },
	{ "file", file },
	{ "exact", exact },
	{ "failed", failed },
	{ "range_ignored", range_ignored },
};

static const char *name(const struct access *access)
{
	return access->name;
}

static const char *site(const struct access *access)
{
	return access->site;
}

/* Where a status or a time does not say it. */
static const char *ending(const struct access *access)
{
	return access_is_unfinished(access) || access->outcome == OUTCOME_ABANDONED
		       ? outcome_name(access->outcome)
		       : NULL;
}

static const struct {
	const char *name;
	const char *(*text)(const struct access *access);
} text_columns[] = {
	{ "verb", access_verb }, { "name", name }, { "site", site }, { "ending", ending }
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

static void add_token(struct buffer *text, uint64_t token)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint64_t base = 1 << DIGIT_BITS;
	for (; token >= base; token /= base)
		buffer_add_char(text, alphabet[base + token % base]);
	buffer_add_char(text, alphabet[token]);
}

static uint64_t step_token(double step)
{
	if (isnan(step))
		return TOKEN_UNKNOWN;
	return TOKEN_FIRST_STEP + (uint64_t)(step < 0 ? -2 * step - 1 : 2 * step);
}

/* Overwrites the values. */
static void emit_column(struct buffer *out, const char *key, double *values, size_t count)
{
	scoped_buffer struct buffer text = { 0 };
	double last = 0;
	for (size_t i = 0; i < count; i++) {
		double value = fabs(values[i]) < LARGEST_VALUE ? values[i] : NAN;
		values[i] = value - last;
		last = isnan(value) ? last : value;
	}
	for (size_t i = 0; i < count; i++) {
		size_t repeats = 0;
		while (i + repeats + 1 < count && is_same(values[i + repeats + 1], values[i]))
			repeats++;
		add_token(&text, step_token(values[i]));
		if (repeats < LEAST_REPEATS)
			continue;
		add_token(&text, TOKEN_REPEAT);
		add_token(&text, repeats);
		i += repeats;
	}
	emit_text(out, key, buffer_text(&text));
}

static double field_value(const struct field *field, const struct request *request,
			  struct texts *texts)
{
	if (!request)
		return NAN;
	if (field->type == FIELD_TEXT)
		return text_index(texts, *(const char **)field_address(field, request));
	return field_number(field, request);
}

struct depths {
	int64_t in_flight;
	double *after_end;
};

static void note_end(void *user, size_t index)
{
	struct depths *depths = user;
	depths->after_end[index] = (double)--depths->in_flight;
}

/* How many are in flight just after each access starts, and just after it ends. */
static void emit_depths(struct buffer *out, const struct access *accesses, size_t count)
{
	scoped_free double *after_start = xcalloc(count + 1, sizeof *after_start);
	scoped_free double *after_end = xcalloc(count + 1, sizeof *after_end);
	struct depths depths = { 0, after_end };
	struct sweep sweep = { .on_end = note_end, .user = &depths };
	for (size_t i = 0; i < count; i++) {
		sweep_add(&sweep, accesses[i].start_s, accesses[i].end_s, i);
		after_start[i] = (double)++depths.in_flight;
	}
	sweep_finish(&sweep);
	emit_column(out, "after_start", after_start, count);
	emit_column(out, "after_end", after_end, count);
}

void columns_emit(struct buffer *out, const struct access_list *list, size_t count)
{
	struct texts texts = { 0 };
	scoped_free double *values = xcalloc(count + 1, sizeof *values);
	emit_number(out, "count", (double)count);
	emit_open(out, "columns", '{');
	for (size_t column = 0; column < ARRAY_LENGTH(request_columns); column++) {
		const struct field *field = fields_find(request_fields, request_columns[column]);
		for (size_t i = 0; i < count; i++)
			values[i] = field_value(field, list->items[i].request, &texts);
		emit_column(out, field->name, values, count);
	}
	for (size_t column = 0; column < ARRAY_LENGTH(number_columns); column++) {
		for (size_t i = 0; i < count; i++)
			values[i] = number_columns[column].value(&list->items[i]);
		emit_column(out, number_columns[column].name, values, count);
	}
	for (size_t column = 0; column < ARRAY_LENGTH(text_columns); column++) {
		for (size_t i = 0; i < count; i++)
			values[i] = text_index(&texts, text_columns[column].text(&list->items[i]));
		emit_column(out, text_columns[column].name, values, count);
	}
	emit_depths(out, list->items, count);
	emit_close(out, '}');
	emit_texts(out, &texts);
	map_free(&texts.places);
	array_free(&texts.list);
}
