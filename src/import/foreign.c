#include "import/foreign.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/redact.h"
#include "base/units.h"

#define MOST_RUNS 100000
#define MOST_TEXT_BYTES 256e6
#define LARGEST_COUNT 0x1p62
#define LATEST_DATE_S 9e9 /* Its nanoseconds still fit in 63 bits. */
#define TYPE_BITS 0xff

static const struct foreign_format *const formats[] = { &format_driver, &format_nwb, &format_asv };

void foreign_fail(struct foreign *foreign, const cJSON *node, const char *format, ...)
{
	char cause[sizeof foreign->err->message];
	if (foreign->failed)
		return;
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof cause, format, args);
	va_end(args);
	error_format(foreign->err, EXIT_BAD_INPUT, "%s", cause);
	json_file_locate(foreign->file, node, foreign->err);
	foreign->failed = true;
}

static void refuse_value(struct foreign *foreign, const cJSON *node, const char *wanted)
{
	if (foreign->failed)
		return;
	scoped_free char *json = json_print(node);
	scoped_free char *redacted = redact_text(json);
	scoped_free char *shown = text_shorten(redacted, 40);
	foreign_fail(foreign, node, "%.200s should be %s, not %s",
		     node->string ? node->string : "an item", wanted, shown);
}

const cJSON *foreign_typed(struct foreign *foreign, const cJSON *node, int types)
{
	if (!node || cJSON_IsNull(node))
		return NULL;
	if (node->type & types & TYPE_BITS)
		return node;
	refuse_value(foreign, node,
		     types & cJSON_Number   ? "a number"
		     : types & cJSON_Array  ? "a list"
		     : types & cJSON_Object ? "an object"
		     : types & cJSON_String ? "text"
					    : "true or false");
	return NULL;
}

const cJSON *foreign_required(struct foreign *foreign, const cJSON *object, const char *key,
			      int types)
{
	const cJSON *node = foreign_typed(foreign, json_get(object, key), types);
	if (!node)
		foreign_fail(foreign, object, "\"%s\" is missing", key);
	return node;
}

const char *foreign_text(struct foreign *foreign, const cJSON *node)
{
	node = foreign_typed(foreign, node, cJSON_String);
	scoped_free char *text = node && *node->valuestring ? redact_text(node->valuestring) : NULL;
	return batch_keep(&foreign->batch, text);
}

double foreign_amount(struct foreign *foreign, const cJSON *node)
{
	if (foreign_is_nan(node) || !foreign_typed(foreign, node, cJSON_Number))
		return NAN;
	if (node->valuedouble >= 0 && node->valuedouble <= LARGEST_COUNT)
		return node->valuedouble;
	refuse_value(foreign, node, "from 0 to 2^62");
	return NAN;
}

int64_t foreign_count(struct foreign *foreign, const cJSON *node)
{
	double amount = foreign_amount(foreign, node);
	return isnan(amount) ? UNKNOWN : llround(amount);
}

static const char *keep_date(struct foreign *foreign, const cJSON *node, double date_ms)
{
	if (date_ms >= 0 && date_ms <= LATEST_DATE_S * 1e3)
		return batch_keep(&foreign->batch,
				  clock_format_date(llround(date_ms) * NS_PER_MS).text);
	refuse_value(foreign, node,
		     "a date since 1970, in the format of the tool that wrote the file");
	return NULL;
}

const char *foreign_date_from_ms(struct foreign *foreign, const cJSON *node)
{
	if (!node || cJSON_IsNull(node) || foreign_is_nan(node))
		return NULL;
	/* A smaller number is in seconds, or from a clock that was never set. */
	double date_ms = cJSON_GetNumberValue(node);
	if (date_ms >= LATEST_DATE_S && date_ms <= LATEST_DATE_S * 1e3)
		return keep_date(foreign, node, date_ms);
	if (!foreign->first_odd_date)
		foreign->first_odd_date = node;
	return NULL;
}

static void warn_of_odd_date(const struct foreign *foreign)
{
	struct error warning;
	error_format(
		&warning, EXIT_BAD_INPUT,
		"this is not a plausible date in milliseconds since 1970, so results with such a date are imported without it");
	json_file_locate(foreign->file, foreign->first_odd_date, &warning);
	warn_user("%s", warning.message);
}

const char *foreign_date(struct foreign *foreign, const cJSON *node, const char *layout)
{
	struct tm fields = { 0 };
	if (!foreign_typed(foreign, node, cJSON_String))
		return NULL;
	scoped_free char *text = xstrdup(node->valuestring);
	char *space = strchr(text, ' ');
	if (space && (size_t)(space - text) == strlen("2025-01-02")) /* RFC 3339 allows it. */
		*space = 'T';
	char *rest = strptime(text, layout, &fields);
	double fraction_s = rest && *rest == '.' ? strtod(rest, &rest) : 0;
	if (rest && *rest)
		rest = strptime(rest, "%z", &fields);
	double seconds = fraction_s - (double)fields.tm_gmtoff;
	seconds += (double)timegm(&fields);
	return keep_date(foreign, node, rest && !*rest ? seconds * 1e3 : NAN);
}

static cJSON *redacted_copy(const cJSON *value, bool *redacted)
{
	if (cJSON_IsString(value)) {
		bool secret = value->string && redact_is_secret(value->string, value->valuestring);
		scoped_free char *text = redact_text(secret ? REDACTED : value->valuestring);
		*redacted |= !text_equal(text, value->valuestring);
		return cJSON_CreateString(text);
	}
	cJSON *copy = cJSON_Duplicate(value, false);
	for (const cJSON *item = value->child; item; item = item->next)
		if (cJSON_IsObject(value))
			cJSON_AddItemToObject(copy, item->string, redacted_copy(item, redacted));
		else
			cJSON_AddItemToArray(copy, redacted_copy(item, redacted));
	return copy;
}

char *foreign_params(const cJSON *object, bool *redacted)
{
	bool changed = false;
	scoped_json cJSON *copy = object ? redacted_copy(object, &changed) : cJSON_CreateObject();
	json_sort_keys(copy);
	if (redacted)
		*redacted = changed;
	return json_print(copy);
}

static const char *keep_text(struct foreign *foreign, struct result *result, const char *text)
{
	foreign->text_bytes += text ? strlen(text) : 0;
	return result_keep(result, text);
}

struct result *foreign_add_run(struct foreign *foreign, const char *suite, const char *case_name,
			       const char *params)
{
	if (foreign->runs.count >= MOST_RUNS || (double)foreign->text_bytes > MOST_TEXT_BYTES)
		foreign_fail(foreign, foreign->file->root,
			     "it holds more than %s runs or %s of their text; split it",
			     format_count(MOST_RUNS).text, format_bytes(MOST_TEXT_BYTES).text);
	struct result *result = array_push(&foreign->runs);
	result_init(result);
	result->suite = keep_text(foreign, result, suite);
	result->case_name = keep_text(foreign, result, case_name);
	result->params = map_intern(&result->strings, params);
	foreign->text_bytes += strlen(params);
	result->started_at = foreign->batch.started_at;
	result->repeat = 1;
	result->status = STATUS_OK;
	result->measured = true;
	return result;
}

void foreign_set_status(struct result *result, enum status status, const char *reason)
{
	result_set_status(result, status, "%s", reason);
	result->measured = false;
}

void foreign_add_metric(struct foreign *foreign, struct result *result, const char *name,
			double value)
{
	if (isfinite(value))
		*array_push(&result->metrics) =
			(struct metric){ keep_text(foreign, result, name), value };
}

void foreign_add_info(struct foreign *foreign, struct result *result, const char *name,
		      const char *text)
{
	if (text)
		*array_push(&result->info) =
			(struct info){ keep_text(foreign, result, name),
				       keep_text(foreign, result,
						 redact_is_secret(name, text) ? REDACTED : text) };
}

void foreign_add_metrics(struct foreign *foreign, struct result *result, const cJSON *object)
{
	const cJSON *member;
	object = foreign_typed(foreign, object, cJSON_Object);
	cJSON_ArrayForEach(member, object) {
		const char *word = cJSON_GetStringValue(member);
		bool not_finite =
			foreign_is_nan(member) || (word && text_ends_with(word, "Infinity"));
		if (!not_finite && foreign_typed(foreign, member, cJSON_Number))
			foreign_add_metric(foreign, result, member->string, member->valuedouble);
	}
}

/* From what the file says rather than its bytes, so that it survives other line ends. */
static const char *content_uid(struct foreign *foreign)
{
	scoped_free char *json = json_print(foreign->file->root);
	scoped_free char *uid =
		xasprintf("%016" PRIx64 "%016" PRIx64, hash_bytes(json, strlen(json), 1),
			  hash_bytes(json, strlen(json), 2));
	return batch_keep(&foreign->batch, uid);
}

static int read_as(struct foreign *foreign, const struct foreign_format *format)
{
	struct batch *batch = &foreign->batch;
	batch->kind = format->kind;
	format->read(foreign, foreign->file->root);
	if (foreign->failed)
		return -1;
	if (foreign->first_odd_date)
		warn_of_odd_date(foreign);
	batch->uid = content_uid(foreign);
	batch->planned_runs = (int64_t)foreign->runs.count;
	/* A batch without this date would count as unfinished. */
	batch->finished_at = batch->started_at
				     ? batch->started_at
				     : batch_keep(batch, clock_format_date(clock_date_ns()).text);
	return 0;
}

int foreign_read(struct foreign *foreign, const struct json_file *file, struct error *err)
{
	*foreign = (struct foreign){ .file = file, .err = err };
	batch_init(&foreign->batch);
	for (size_t i = 0; cJSON_IsObject(file->root) && i < ARRAY_LENGTH(formats); i++) {
		if (formats[i]->recognises(file->root))
			return read_as(foreign, formats[i]);
		if (formats[i]->accompanies && formats[i]->accompanies(file->root))
			return 0;
	}
	return error_input(err,
			   "%s is not a netbench database, nor a result file of asv, "
			   "nwb_benchmarks or a netbench driver; see netbench-import(1)",
			   file->path);
}

void foreign_free(struct foreign *foreign)
{
	result_list_free(&foreign->runs);
	batch_free(&foreign->batch);
}
