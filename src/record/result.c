#include "record/result.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/redact.h"
#include "base/text.h"
#include "record/fields.h"

static const char *const status_names[STATUS_COUNT] = {
	"running", "interrupted", "timeout", "oom", "crashed", "failed", "skipped", "wrong", "ok",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

bool status_parse(const char *name, enum status *status)
{
	for (enum status candidate = 0; candidate < STATUS_COUNT; candidate++)
		if (text_equal(name, status_names[candidate])) {
			*status = candidate;
			return true;
		}
	return false;
}

void result_init(struct result *result)
{
	*result = (struct result){ .status = STATUS_RUNNING };
	fields_set_unknown(result_fields, result);
}

void result_free(struct result *result)
{
	array_free(&result->phases);
	array_free(&result->spans);
	array_free(&result->crashes);
	array_free(&result->stacks);
	array_free(&result->metrics);
	array_free(&result->info);
	array_free(&result->findings);
	array_free(&result->profile);
	array_free(&result->time_spent);
	array_free(&result->moments);
	ledger_free(&result->ledger);
	map_free(&result->strings);
}

const char *result_keep(struct result *result, const char *text)
{
	if (!text)
		return NULL;
	scoped_free char *redacted = redact_text(text);
	scoped_free char *valid = text_from_bytes(redacted, strlen(redacted));
	return map_intern(&result->strings, valid);
}

void result_set_status(struct result *result, enum status status, const char *format, ...)
{
	char reason[1024];
	if (result->status != STATUS_RUNNING && result->status <= status)
		return;
	va_list args;
	va_start(args, format);
	vsnprintf(reason, sizeof reason, format, args);
	va_end(args);
	result->status = status;
	result->reason = result_keep(result, reason);
}

void result_add_remark(struct result *result, const char *name, const char *format, ...)
{
	char text[1024];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	*array_push(&result->info) = (struct info){ name, result_keep(result, text) };
}

bool info_is_remark(const struct info *info)
{
	return info->value && text_starts_with(info->name, REMARK_PREFIX);
}

const char *result_info(const struct result *result, const char *name)
{
	array_each(info, &result->info)
		if (text_equal(info->name, name))
			return info->value;
	return NULL;
}

bool result_is_acceptable(const struct result *result)
{
	return result->status == STATUS_OK || result->status == STATUS_SKIPPED ||
	       text_equal(result->expected, status_name(result->status));
}

char *result_identity(const struct result *result)
{
	return xasprintf("%s\n%s\n%s", text_or_empty(result->suite), result->case_name,
			 result->params);
}

char *result_repeat_identity(const struct result *result)
{
	scoped_free char *identity = result_identity(result);
	return xasprintf("%s\n%" PRId64, identity, result->repeat);
}

int64_t result_find_phase(const struct result *result, const char *name)
{
	array_each(phase, &result->phases)
		if (text_equal(phase->phase, name))
			return phase - result->phases.items;
	return UNKNOWN;
}

int64_t result_enter_phase(struct result *result, const char *name, double start_s)
{
	name = result_keep(result, name);
	int64_t index = result_find_phase(result, name);
	if (index == UNKNOWN) {
		index = (int64_t)result->phases.count;
		*array_push(&result->phases) =
			(struct phase){ name, start_s, false, FIGURES_UNKNOWN };
	}
	*array_push(&result->spans) = (struct span){ index, start_s };
	return index;
}

struct run_timeline result_timeline(const struct result *result, int64_t zero_ns)
{
	return (struct run_timeline){ result->run_id,
				      zero_ns,
				      result->total_s,
				      result->spans.items,
				      result->spans.count,
				      result->phases.count,
				      UNKNOWN,
				      UNKNOWN };
}

double result_metric(const struct result *result, const char *name)
{
	array_each(metric, &result->metrics)
		if (text_equal(metric->name, name))
			return metric->value;
	return NAN;
}

bool result_has_finding(const struct result *result, const char *rule)
{
	array_each(finding, &result->findings)
		if (text_equal(finding->rule, rule))
			return true;
	return false;
}

void result_list_free(struct result_list *list)
{
	array_each(result, list)
		result_free(result);
	array_free(list);
}
