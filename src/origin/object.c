#include "origin/object.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"

#define BYTES_TYPE "application/octet-stream"
#define BOUNDARY "6e657462656e6368a41c97d05be3f728"
#define RANGE_FORMAT "bytes %" PRId64 "-%" PRId64 "/%" PRId64

static const struct {
	const char *suffix, *type;
} content_types[] = {
	{ ".css", "text/css" },		 { ".html", "text/html" }, { ".js", "text/javascript" },
	{ ".json", "application/json" }, { ".txt", "text/plain" },
};

static const char *content_type(const char *path)
{
	for (size_t i = 0; i < ARRAY_LENGTH(content_types); i++)
		if (text_ends_with(path, content_types[i].suffix))
			return content_types[i].type;
	return BYTES_TYPE;
}

/* Shaped like a multipart upload's, which tells S3 clients that it is not the content's MD5. */
struct etag object_etag(const struct stat *status)
{
	struct etag etag;
	int64_t version[] = { (int64_t)status->st_ino, status->st_size, status->st_mtim.tv_sec,
			      status->st_mtim.tv_nsec };
	snprintf(etag.text, sizeof etag.text, "\"%016" PRIx64 "%016" PRIx64 "-1\"",
		 hash_bytes(version, sizeof version, 0), (uint64_t)status->st_size);
	return etag;
}

/* Recipients must take the two obsolete forms too (RFC 9110, 5.6.7). */
static bool parse_date(const char *text, time_t *date)
{
	static const char *const forms[] = { RESPONSE_DATE_FORMAT, "%a, %d-%b-%y %H:%M:%S GMT",
					     "%a %b %d %H:%M:%S %Y" };
	for (size_t i = 0; text && i < ARRAY_LENGTH(forms); i++) {
		struct tm fields = { 0 };
		const char *end = strptime(text, forms[i], &fields);
		if (end && !*end) {
			*date = timegm(&fields);
			return true;
		}
	}
	return false;
}

/* S3 takes a tag with or without its quotes, and some of its clients leave them off. */
static bool lists_etag(const char *list, const char *etag, bool accept_weak)
{
	const char *quote = strchr(text_or_empty(etag), '"'), *bare = quote ? quote + 1 : etag;
	const char *found = bare ? memmem(list, strlen(list), bare, strcspn(bare, "\"")) : NULL;
	if (!found)
		return text_equal(list, "*");
	return accept_weak || found - list < 3 || !text_starts_with(found - 3, "W/\"");
}

/* False unless both dates are there. */
static bool seconds_newer(const struct object *object, const char *header, time_t *seconds)
{
	time_t date, modified;
	if (!parse_date(header, &date) || !parse_date(object->modified, &modified))
		return false;
	*seconds = modified - date;
	return true;
}

/* These three are the steps of RFC 9110, 13.2.2. */
static bool is_as_expected(const struct request *request, const struct object *object)
{
	const char *tags = request_header(request, "If-Match");
	time_t newer_s;
	if (tags)
		return lists_etag(tags, object->etag, false);
	return !seconds_newer(object, request_header(request, "If-Unmodified-Since"), &newer_s) ||
	       newer_s <= 0;
}

static bool is_cached(const struct request *request, const struct object *object)
{
	const char *tags = request_header(request, "If-None-Match");
	time_t newer_s;
	if (tags)
		return lists_etag(tags, object->etag, true);
	return seconds_newer(object, request_header(request, "If-Modified-Since"), &newer_s) &&
	       newer_s <= 0;
}

static bool range_applies(const struct request *request, const struct object *object)
{
	const char *version = request_header(request, "If-Range");
	time_t newer_s;
	return !version || text_equal(version, object->etag) ||
	       (seconds_newer(object, version, &newer_s) && newer_s == 0);
}

/* Returns the status. */
static int decide(const struct request *request, const struct object *object,
		  struct range ranges[RANGE_MOST], int *count)
{
	const char *header = request_range(request);
	*count = 0;
	if (!is_as_expected(request, object))
		return 412;
	if (is_cached(request, object))
		return 304;
	if (header && !object->ignores_range && range_applies(request, object) &&
	    (*count = range_parse(header, object->size_bytes, ranges)) >= 0)
		return *count ? 206 : 416;
	*count = 1;
	*ranges = (struct range){ 0, object->size_bytes - 1 };
	return 200;
}

int object_wanted(const struct request *request, const struct object *object,
		  struct range ranges[RANGE_MOST])
{
	int count = 0;
	if (!request_is_head(request))
		decide(request, object, ranges, &count);
	return count;
}

static void add_range(struct response *response, const struct object *object,
		      const struct range *range)
{
	int64_t length = range->last - range->first + 1;
	if (object->entry)
		response_add_entry(response, object->entry, range->first, length);
	else
		response_add_file(response, range->first, length);
}

static void describe_range(struct buffer *headers, const struct object *object,
			   const struct range *range)
{
	buffer_printf(headers, "Content-Type: %s\r\nContent-Range: " RANGE_FORMAT "\r\n",
		      object->type ?: BYTES_TYPE, range->first, range->last, object->size_bytes);
}

static void add_parts(struct response *response, const struct object *object,
		      const struct range *ranges, int count)
{
	response_add_header(response, "Content-Type", "multipart/byteranges; boundary=" BOUNDARY);
	for (int i = 0; i < count; i++) {
		buffer_add_text(&response->text, "\r\n--" BOUNDARY "\r\n");
		describe_range(&response->text, object, &ranges[i]);
		buffer_add_text(&response->text, "\r\n");
		add_range(response, object, &ranges[i]);
	}
	buffer_add_text(&response->text, "\r\n--" BOUNDARY "--\r\n");
}

void object_answer(const struct request *request, const struct object *object, int fd,
		   struct response *response)
{
	struct range ranges[RANGE_MOST];
	int count, status = decide(request, object, ranges, &count);
	response->file_fd = fd;
	if (status >= 400)
		response_start_problem(response,
				       status == 412 ? PROBLEM_PRECONDITION : PROBLEM_RANGE);
	else
		response_start(response, status);
	if (status == 416)
		buffer_printf(&response->head, "Content-Range: bytes */%" PRId64 "\r\n",
			      object->size_bytes);
	else if (status == 200)
		response_add_header(response, "Content-Type", object->type ?: BYTES_TYPE);
	else if (count == 1)
		describe_range(&response->head, object, ranges);
	if (count == 1)
		add_range(response, object, ranges);
	else if (count)
		add_parts(response, object, ranges, count);
	if (status != 304 && status != 412)
		response_add_header(response, "Accept-Ranges", "bytes");
	if (object->etag)
		response_add_header(response, "ETag", object->etag);
	if (object->modified)
		response_add_header(response, "Last-Modified", object->modified);
}

void object_answer_file(const struct request *request, int fd, const struct stat *status,
			bool ignore_range, struct response *response)
{
	struct etag etag = object_etag(status);
	struct http_date modified = response_format_date(status->st_mtime);
	struct object object = { status->st_size, etag.text, modified.text,
				 content_type(request->path), ignore_range };
	object_answer(request, &object, fd, response);
}
