/* Runs made up row by row, and what the rules say of them. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "insight/diagnose.h"
#include "tests/unit.h"

static inline struct result tracked(double wall_s)
{
	struct result result;
	result_init(&result);
	result.status = STATUS_OK;
	result.measured = true;
	result.attribution = "process";
	result.exit_code = result.requests_lower_bound = 0;
	result.requests_exact = 1;
	result.cores = 2;
	result.figures.wall_s = result.total_s = wall_s;
	result.figures.user_s = result.figures.system_s = 0;
	return result;
}

/* A GET that is answered whole at the end of its wait. */
static inline struct request *get(struct result *result, int object, double start_s, double wait_s)
{
	scoped_free char *url = xasprintf("http://host/%d", object);
	struct request *request = ledger_add_request(&result->ledger);
	request->method = map_intern(&result->ledger.strings, "GET");
	request->url = map_intern(&result->ledger.strings, url);
	request->object = object + 1;
	request->http_status = 200;
	request->body_bytes = 100000;
	request->start_s = start_s;
	request->response_start_s = request->end_s = start_s + wait_s;
	request->complete = request->exact = true;
	return request;
}

static inline struct request *get_url(struct result *result, const char *method, const char *url,
				      double start_s, double wait_s)
{
	struct request *request = get(result, 0, start_s, wait_s);
	request->method = map_intern(&result->ledger.strings, method);
	request->url = map_intern(&result->ledger.strings, url);
	request->object = ledger_object(&result->ledger, url);
	request->body_bytes = text_equal(method, "GET") ? request->body_bytes : 0;
	return request;
}

static inline void load_library(struct result *result, const char *name, const char *version)
{
	*array_push(&result->info) = (struct info){ name, version };
}

static inline void set_range(struct result *result, struct request *request, int64_t start,
			     int64_t bytes)
{
	scoped_free char *range =
		xasprintf("bytes=%ld-%ld", (long)start, (long)(start + bytes - 1));
	request->range = map_intern(&result->ledger.strings, range);
	request->range_start = start;
	request->range_end = start + bytes - 1;
	request->body_bytes = bytes;
	request->http_status = 206;
}

/* The findings in their order, without the verdict. */
static inline void expect_rules(struct result *result, const char *rules)
{
	scoped_buffer struct buffer found = { 0 };
	result->findings.count = 0;
	diagnose_result(result);
	array_each(finding, &result->findings)
		if (finding_kind(finding) != FINDING_VERDICT)
			buffer_printf(&found, "%s%s", found.length ? " " : "", finding->rule);
	assert_string_equal(buffer_text(&found), rules);
}

static inline void expect_said(const struct result *result, const char *words)
{
	const char *message = result->findings.items[0].message;
	if (!strstr(message, words))
		fail_msg("'%s' is not in: %s", words, message);
}

static inline void expect_lost(const struct result *result, double seconds)
{
	assert_float_equal(result->findings.items[0].seconds_lost, seconds, 1e-4);
}
