#include "record/access.h"

#include <sys/param.h>

#include "base/stretch.h"
#include "base/text.h"
#include "base/units.h"

#define LARGEST_PAGE_BYTES 1000000 /* More than this is data, whatever the server calls it. */

const char *outcome_name(enum access_outcome outcome)
{
	static const char *const names[OUTCOME_COUNT] = {
		[OUTCOME_OK] = "ok",
		[OUTCOME_REDIRECTED] = "redirected",
		[OUTCOME_MISSING] = "missing",
		[OUTCOME_ABANDONED] = "abandoned",
		[OUTCOME_DENIED] = "denied",
		[OUTCOME_THROTTLED] = "throttled",
		[OUTCOME_REJECTED] = "rejected",
		[OUTCOME_SERVER_ERROR] = "server error",
		[OUTCOME_CUT_SHORT] = "cut short",
		[OUTCOME_UNANSWERED] = "unanswered",
		[OUTCOME_WRONG] = "wrong reply",
	};
	return names[outcome];
}

static enum access_outcome outcome_of(const struct request *request)
{
	switch (request->http_status) {
	case 301:
	case 302:
	case 303:
	case 307:
	case 308:
		return OUTCOME_REDIRECTED;
	case 404:
	case 410:
	case 416:
		return OUTCOME_MISSING;
	case 401:
	case 403:
	case 407:
		return OUTCOME_DENIED;
	case 429:
	case 503:
		return OUTCOME_THROTTLED;
	case 408:
		return OUTCOME_UNANSWERED;
	default:
		break;
	}
	if (request->http_status >= 400)
		return request->http_status >= 500 ? OUTCOME_SERVER_ERROR : OUTCOME_REJECTED;
	if (request->complete)
		return OUTCOME_OK;
	if (isnan(request->response_start_s))
		return OUTCOME_UNANSWERED;
	return text_equal(request->ended_by, "client") ? OUTCOME_ABANDONED : OUTCOME_CUT_SHORT;
}

static bool has_parameter(const char *query, const char *start)
{
	for (; *query; query = strchrnul(query + 1, '&'))
		if (text_starts_with(query + 1, start))
			return true;
	return false;
}

/* A folder, or the keys of a bucket of S3, Google Cloud Storage or Azure. */
static bool names_listing(const char *url)
{
	const char *query = strchrnul(url, '?');
	return (query > url && query[-1] == '/') || has_parameter(query, "list-type=") ||
	       has_parameter(query, "prefix=") || has_parameter(query, "comp=list") ||
	       has_parameter(query, "delimiter=") || has_parameter(query, "pageToken=");
}

static enum access_kind kind_of(const struct request *request)
{
	const char *method = request->url ? request->method : NULL;
	if (text_equal(method, "GET"))
		return names_listing(request->url) ? ACCESS_LISTING : ACCESS_READ;
	if (text_equal(method, "HEAD"))
		return ACCESS_HEAD;
	if (text_equal(method, "PUT") || text_equal(method, "PATCH") ||
	    text_equal(method, "DELETE"))
		return ACCESS_WRITE;
	return ACCESS_OTHER;
}

/* Reads the number at *text, which is UNKNOWN if there is none, and passes the next character. */
static int64_t take_number(const char **text)
{
	const char *at = *text;
	int64_t number = 0;
	for (; *at >= '0' && *at <= '9'; at++)
		number = number < INT64_MAX / 100 ? number * 10 + (*at - '0') : number;
	number = at == *text ? UNKNOWN : number;
	*text = at + (*at != '\0');
	return number;
}

/* From the Content-Range header: "bytes 0-99/4096". */
static struct byte_range answered_range(const struct request *request)
{
	const char *text = request->content_range;
	if (!text || !text_starts_with(text, "bytes "))
		return (struct byte_range){ UNKNOWN, UNKNOWN };
	text += strlen("bytes ");
	int64_t first = take_number(&text);
	return (struct byte_range){ first, take_number(&text) };
}

struct byte_range access_asked(const struct access *access)
{
	const char *text = access->request->range;
	int64_t size = access_object_bytes(access), end = size > 0 ? size - 1 : UNKNOWN;
	if (!text)
		return (struct byte_range){ 0, end };
	if (!text_starts_with(text, "bytes=") || strchr(text, ','))
		return (struct byte_range){ UNKNOWN, UNKNOWN };
	text += strlen("bytes=");
	int64_t first = take_number(&text), last = take_number(&text);
	if (first == UNKNOWN) /* The object's last so many bytes. */
		return (struct byte_range){ size > 0 ? MAX(size - last, 0) : UNKNOWN, end };
	return (struct byte_range){ first,
				    last == UNKNOWN || (size > 0 && last > end) ? end : last };
}

bool access_got_web_page(const struct access *access)
{
	const struct request *request = access->request;
	return request && request->http_status == 200 && request->complete &&
	       request->content_type && text_starts_with(request->content_type, "text/html") &&
	       access->bytes < LARGEST_PAGE_BYTES;
}

/* S3 repeats whatever the uploader called the encoding, such as "utf-8". */
bool access_is_encoded(const struct access *access)
{
	const char *encoding = text_or_empty(access->request->content_encoding);
	return stretch_is_one_of(stretch_of(encoding), WORDS("gzip", "deflate", "br", "zstd"));
}

/* Where the object's size is not told, a short answer may simply have reached its end. */
static bool got_wrong_reply(const struct access *access, struct byte_range came)
{
	const struct request *request = access->request;
	if (access->kind != ACCESS_READ || !request->range || !request->exact)
		return false;
	if (request->http_status != 206)
		return access_got_web_page(access) && !strstr(access->name, ".htm");
	if (access_is_encoded(access) && !text_equal(request->range, "bytes=0-"))
		return true;
	struct byte_range asked = access_asked(access);
	if (asked.first == UNKNOWN || came.first == UNKNOWN || came.last == UNKNOWN)
		return false;
	if (came.first != asked.first ||
	    (request->complete && access->bytes != came.last - came.first + 1))
		return true;
	return asked.last != UNKNOWN &&
	       (came.last > asked.last ||
		(came.last < asked.last && access_object_bytes(access) != UNKNOWN));
}

/* A 200 starts at the first byte, whatever range was asked for. */
static int64_t offset_of(const struct request *request, enum access_kind kind,
			 struct byte_range came)
{
	if (kind != ACCESS_READ)
		return UNKNOWN;
	if (request->http_status == 206)
		return request->content_range ? came.first : request->range_start;
	return request->http_status == 200 ? 0 : UNKNOWN;
}

static double start_of(const struct request *request)
{
	return isfinite(request->start_s) ? request->start_s : 0;
}

static double end_of(const struct request *request, const struct result *result)
{
	return fmax(isnan(request->end_s) ? result->total_s : request->end_s, start_of(request));
}

void access_extent_in_time(const struct result *result, double *from_s, double *to_s)
{
	*from_s = *to_s = NAN;
	array_each(request, &result->ledger.requests) {
		*from_s = fmin(*from_s, start_of(request));
		*to_s = fmax(*to_s, end_of(request, result));
	}
	array_each(row, &result->ledger.file_accesses) {
		*from_s = fmin(*from_s, row->start_s);
		*to_s = fmax(*to_s, fmax(row->end_s, row->start_s));
	}
}

static struct access from_request(const struct request *request, const struct result *result)
{
	enum access_kind kind = kind_of(request);
	enum access_outcome outcome = outcome_of(request);
	struct byte_range came = answered_range(request);
	double start_s = start_of(request), end_s = end_of(request, result);
	struct access access = {
		.request = request,
		.name = request->url,
		.site = request->site,
		.object = request->object,
		.offset = offset_of(request, kind, came),
		.bytes =
			MAX(kind == ACCESS_WRITE ? request->body_bytes_up : request->body_bytes, 0),
		.start_s = start_s,
		.end_s = end_s,
		.wait_s = fmin(request->response_start_s, end_s) - start_s,
		.phase = (int32_t)request->phase,
		.source = SOURCE_HTTP,
		.kind = kind,
		.outcome = outcome,
		.retry_s = NAN,
	};
	if ((outcome == OUTCOME_OK || outcome == OUTCOME_ABANDONED) &&
	    got_wrong_reply(&access, came))
		access.outcome = OUTCOME_WRONG;
	access.failed = access.outcome >= OUTCOME_DENIED && request->exact;
	return access;
}

static struct access from_file(const struct file_access *row, const struct result *result)
{
	return (struct access){
		.name = result->ledger.files.items[row->file].path,
		.site = row->site,
		.object = row->file,
		.offset = row->offset,
		.bytes = MAX(row->bytes, 0),
		.start_s = row->start_s,
		.end_s = fmax(row->end_s, row->start_s),
		.phase = (int32_t)row->phase,
		.source = SOURCE_FILE,
		.kind = row->is_write ? ACCESS_WRITE : ACCESS_READ,
		.outcome = OUTCOME_OK,
		.retry_s = NAN,
	};
}

size_t access_count(const struct result *result, enum access_source sources)
{
	return (sources & SOURCE_HTTP ? result->ledger.requests.count : 0) +
	       (sources & SOURCE_FILE ? result->ledger.file_accesses.count : 0);
}

int64_t access_count_made(const struct result *result, enum access_source sources)
{
	int64_t made = 0, rows = (int64_t)access_count(result, sources & SOURCE_FILE);
	array_each(file, &result->ledger.files)
		if (sources & SOURCE_FILE && !file->is_code)
			made += MAX(file->reads, 0) + MAX(file->writes, 0);
	size_t requests = result->ledger.requests.count + result->ledger.requests_left_out;
	return (sources & SOURCE_HTTP ? (int64_t)requests : 0) + MAX(made, rows);
}

bool access_next(struct access_cursor *cursor, struct access *access)
{
	const struct result *result = cursor->result;
	const struct request *request = NULL;
	const struct file_access *row = NULL;
	if (cursor->requests < access_count(result, cursor->sources & SOURCE_HTTP))
		request = &result->ledger.requests.items[cursor->requests];
	if (cursor->file_accesses < access_count(result, cursor->sources & SOURCE_FILE))
		row = &result->ledger.file_accesses.items[cursor->file_accesses];
	if (request && !(row && row->start_s < request->start_s)) {
		*access = from_request(request, result);
		cursor->requests++;
	} else if (row) {
		*access = from_file(row, result);
		cursor->file_accesses++;
	}
	return request || row;
}

bool access_is_measured(const struct access *access, const struct result *result)
{
	return !result->measure ||
	       ((size_t)access->phase < result->phases.count &&
		text_equal(result->phases.items[access->phase].phase, result->measure));
}

const char *access_verb(const struct access *access)
{
	if (access->request)
		return access->request->method;
	return access->kind == ACCESS_WRITE ? "write" : "read";
}

bool access_is_unfinished(const struct access *access)
{
	return access->outcome == OUTCOME_CUT_SHORT || access->outcome == OUTCOME_UNANSWERED;
}

bool access_is_answered(const struct access *access)
{
	return !access->failed && (!access->request || !isnan(access->request->response_start_s));
}

double access_server_wait_s(const struct access *access)
{
	double sending_s = access->request ? fmax(access->request->sent_s - access->start_s, 0) : 0;
	return fmax(access->wait_s - sending_s, 0);
}

bool access_is_zarr_metadata(const struct access *access)
{
	static const char *const names[] = { "/.zarray", "/.zattrs", "/.zgroup", "/.zmetadata",
					     "/zarr.json" };
	const char *name = access->name, *end = name ? strchrnul(name, '?') : NULL;
	for (size_t i = 0; name && i < ARRAY_LENGTH(names); i++) {
		size_t length = strlen(names[i]);
		if ((size_t)(end - name) >= length && text_starts_with(end - length, names[i]))
			return true;
	}
	return false;
}

bool access_is_probe(const struct access *access)
{
	return access->kind == ACCESS_HEAD || access->kind == ACCESS_LISTING ||
	       (access->kind == ACCESS_READ && access_is_zarr_metadata(access));
}

bool access_found_nothing(const struct access *access)
{
	return access->outcome == OUTCOME_MISSING ||
	       (access->request && access->request->http_status == 403 && access_is_probe(access));
}

/* A 200 is a fair answer to a range that covers the whole object. */
int64_t access_ignored_range_bytes(const struct access *access)
{
	const struct request *request = access->request;
	int64_t asked_bytes;
	if (!request || request->http_status != 200 || !request->range ||
	    access->kind != ACCESS_READ || access->outcome == OUTCOME_WRONG)
		return UNKNOWN;
	if (request->range_end != UNKNOWN && request->range_end >= request->range_start)
		asked_bytes = request->range_end - request->range_start + 1;
	else if (request->range_start != UNKNOWN)
		asked_bytes = MAX(access->bytes - request->range_start, 0);
	else if (!text_starts_with(request->range, "bytes=-") ||
		 !parse_integer(request->range + strlen("bytes=-"), &asked_bytes) ||
		 asked_bytes < 0)
		asked_bytes = 0;
	bool is_bounded = request->range_end != UNKNOWN || request->range_start == UNKNOWN;
	int64_t offered_bytes = is_bounded ? MAX(access->bytes, request->content_length) : 0;
	return request->range_start > 0 || offered_bytes > asked_bytes ? asked_bytes : UNKNOWN;
}

bool access_is_good_read(const struct access *access)
{
	return access->kind == ACCESS_READ && access->outcome == OUTCOME_OK &&
	       access->offset != UNKNOWN && access_ignored_range_bytes(access) == UNKNOWN;
}

int64_t access_object_bytes(const struct access *access)
{
	const struct request *request = access->request;
	if (!request || access->kind != ACCESS_READ)
		return UNKNOWN;
	if (request->http_status == 200)
		return request->complete ? access->bytes : request->content_length;
	const char *slash = request->content_range ? strrchr(request->content_range, '/') : NULL;
	const char *size = slash ? slash + 1 : "";
	return take_number(&size);
}
