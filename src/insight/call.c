#include "insight/call.h"

#include <stdio.h>

#include "base/units.h"
#include "base/url.h"

#define PATH_COLUMNS 40

bool call_is(const struct call *call, const char *method)
{
	return call->request->url && text_equal(call->request->method, method);
}

bool call_is_answered(const struct call *call)
{
	return !call->failed && !isnan(call->request->response_start_s);
}

bool request_is_redirect(const struct request *request)
{
	int64_t status = request->http_status;
	return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

bool call_is_listing(const struct call *call)
{
	if (!call_is(call, "GET"))
		return false;
	const char *url = call->request->url, *query = strchrnul(url, '?');
	return (query > url && query[-1] == '/') ||
	       (*query && (strstr(query, "list-type=") || strstr(query, "prefix=")));
}

bool call_is_probe(const struct call *call)
{
	static const char *const names[] = { "/.zarray", "/.zattrs", "/.zgroup", "/.zmetadata",
					     "/zarr.json" };
	const char *url = call->request->url, *end = url ? strchrnul(url, '?') : NULL;
	for (size_t i = 0; url && i < ARRAY_LENGTH(names); i++) {
		size_t length = strlen(names[i]);
		if ((size_t)(end - url) >= length && text_starts_with(end - length, names[i]))
			return true;
	}
	return call_is(call, "HEAD") || call_is_listing(call);
}

/* A 200 is a fair answer to a range that covers the whole object. */
int64_t call_ignored_range_bytes(const struct call *call)
{
	const struct request *request = call->request;
	int64_t asked_bytes;
	if (request->http_status != 200 || !request->range || !call_is(call, "GET"))
		return UNKNOWN;
	if (request->range_end != UNKNOWN && request->range_end >= request->range_start)
		asked_bytes = request->range_end - request->range_start + 1;
	else if (request->range_start != UNKNOWN)
		asked_bytes =
			call->bytes > request->range_start ? call->bytes - request->range_start : 0;
	else if (!text_starts_with(request->range, "bytes=-") ||
		 !parse_integer(request->range + strlen("bytes=-"), &asked_bytes) ||
		 asked_bytes < 0)
		asked_bytes = 0;
	return request->range_start > 0 || call->bytes > asked_bytes ? asked_bytes : UNKNOWN;
}

struct hint call_path(const struct call *call)
{
	struct hint hint;
	scoped_free char *url = call->request->url ? xstrndup(call->request->url, call->url_bytes)
						   : xstrdup("a request");
	const char *path = url_path(url);
	scoped_free char *shortened = text_shorten(*path ? path : url, PATH_COLUMNS);
	snprintf(hint.text, sizeof hint.text, "%s", shortened);
	return hint;
}
