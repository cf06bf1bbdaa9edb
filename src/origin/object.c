#include "origin/object.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"
#include "origin/range.h"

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
	return "application/octet-stream";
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
static bool lists_etag(const char *list, const struct etag *etag, bool accept_weak)
{
	const char *found = memmem(list, strlen(list), etag->text + 1, strlen(etag->text) - 2);
	if (!found)
		return text_equal(list, "*");
	return accept_weak || found - list < 3 || !text_starts_with(found - 3, "W/\"");
}

/* These three are the steps of RFC 9110, 13.2.2. */
static bool is_as_expected(const struct request *request, const struct etag *etag, time_t modified)
{
	const char *tags = request_header(request, "If-Match");
	time_t date;
	if (tags)
		return lists_etag(tags, etag, false);
	return !parse_date(request_header(request, "If-Unmodified-Since"), &date) ||
	       modified <= date;
}

static bool is_cached(const struct request *request, const struct etag *etag, time_t modified)
{
	const char *tags = request_header(request, "If-None-Match");
	time_t date;
	if (tags)
		return lists_etag(tags, etag, true);
	return parse_date(request_header(request, "If-Modified-Since"), &date) && modified <= date;
}

static bool range_applies(const struct request *request, const struct etag *etag, time_t modified)
{
	const char *version = request_header(request, "If-Range");
	time_t date;
	return !version || text_equal(version, etag->text) ||
	       (parse_date(version, &date) && date == modified);
}

static void add_range(struct response *response, const struct range *range)
{
	response_add_file(response, range->first, range->last - range->first + 1);
}

static void describe_range(struct buffer *headers, const struct range *range, int64_t size_bytes,
			   const char *type)
{
	buffer_printf(headers, "Content-Type: %s\r\nContent-Range: " RANGE_FORMAT "\r\n", type,
		      range->first, range->last, size_bytes);
}

static void add_parts(struct response *response, const struct range *ranges, int count,
		      int64_t size_bytes, const char *type)
{
	response_add_header(response, "Content-Type", "multipart/byteranges; boundary=" BOUNDARY);
	for (int i = 0; i < count; i++) {
		buffer_add_text(&response->text, "\r\n--" BOUNDARY "\r\n");
		describe_range(&response->text, &ranges[i], size_bytes, type);
		buffer_add_text(&response->text, "\r\n");
		add_range(response, &ranges[i]);
	}
	buffer_add_text(&response->text, "\r\n--" BOUNDARY "--\r\n");
}

static void answer_content(const char *range_header, int64_t size_bytes, const char *type,
			   struct response *response)
{
	struct range ranges[RANGE_MOST];
	int count = range_header ? range_parse(range_header, size_bytes, ranges) : -1;
	if (count < 0) {
		response_start(response, 200);
		response_add_header(response, "Content-Type", type);
		response_add_file(response, 0, size_bytes);
	} else if (count == 0) {
		response_start_problem(response, PROBLEM_RANGE);
		buffer_printf(&response->head, "Content-Range: bytes */%" PRId64 "\r\n",
			      size_bytes);
	} else if (count == 1) {
		response_start(response, 206);
		describe_range(&response->head, ranges, size_bytes, type);
		add_range(response, ranges);
	} else {
		response_start(response, 206);
		add_parts(response, ranges, count, size_bytes, type);
	}
	response_add_header(response, "Accept-Ranges", "bytes");
}

void object_answer(const struct request *request, int fd, const struct stat *status,
		   bool ignore_range, struct response *response)
{
	struct etag etag = object_etag(status);
	time_t modified = status->st_mtime;
	bool ranged = !ignore_range && range_applies(request, &etag, modified);
	response->file_fd = fd;
	if (!is_as_expected(request, &etag, modified))
		response_start_problem(response, PROBLEM_PRECONDITION);
	else if (is_cached(request, &etag, modified))
		response_start(response, 304);
	else
		answer_content(ranged ? request_header(request, "Range") : NULL, status->st_size,
			       content_type(request->path), response);
	response_add_header(response, "ETag", etag.text);
	response_add_date(response, "Last-Modified", modified);
}
