#include "origin/response.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/text.h"

static const struct {
	int status;
	const char *phrase;
} phrases[] = {
	{ 200, "OK" },
	{ 206, "Partial Content" },
	{ 301, "Moved Permanently" },
	{ 302, "Found" },
	{ 304, "Not Modified" },
	{ 307, "Temporary Redirect" },
	{ 400, "Bad Request" },
	{ 401, "Unauthorized" },
	{ 403, "Forbidden" },
	{ 404, "Not Found" },
	{ 405, "Method Not Allowed" },
	{ 412, "Precondition Failed" },
	{ 416, "Range Not Satisfiable" },
	{ 424, "Failed Dependency" },
	{ 429, "Too Many Requests" },
	{ 431, "Request Header Fields Too Large" },
	{ 500, "Internal Server Error" },
	{ 501, "Not Implemented" },
	{ 502, "Bad Gateway" },
	{ 503, "Service Unavailable" },
};

/* The codes are S3's, which its clients turn into exceptions and retries. */
static const struct {
	int status;
	const char *code, *message, *header;
} problems[] = {
	[PROBLEM_MALFORMED] = { 400, "BadRequest", "This is not a valid HTTP/1.1 request." },
	[PROBLEM_ARGUMENT] = { 400, "InvalidArgument", "A query parameter has a bad value." },
	[PROBLEM_TOO_LARGE] = { 431, "RequestHeaderSectionTooLarge",
				"The request line and headers are too long." },
	[PROBLEM_DENIED] = { 403, "AccessDenied",
			     "This is unreadable, or outside the folder being served." },
	[PROBLEM_NO_BUCKET] = { 404, "NoSuchBucket", "There is no such bucket." },
	[PROBLEM_NO_KEY] = { 404, "NoSuchKey", "There is no such key." },
	[PROBLEM_METHOD] = { 405, "MethodNotAllowed", "This store is read-only.",
			     "Allow: GET, HEAD\r\n" },
	[PROBLEM_PRECONDITION] = { 412, "PreconditionFailed", "A precondition does not hold." },
	[PROBLEM_RANGE] = { 416, "InvalidRange", "The range is outside the object." },
	[PROBLEM_TOO_MANY] = { 429, "TooManyRequestsException", "Send fewer requests.",
			       "Retry-After: 1\r\n" },
	[PROBLEM_INTERNAL] = { 500, "InternalError", "The file could not be opened." },
	[PROBLEM_UNSUPPORTED] = { 501, "NotImplemented", "This store only reads and lists." },
	[PROBLEM_SLOW_DOWN] = { 503, "SlowDown", "Send fewer requests.", "Retry-After: 1\r\n" },
	/* Readers take a 404 for an empty chunk, and retry a 5xx for minutes. */
	[PROBLEM_NOT_MIRRORED] = { 424, "NotMirrored", "The mirror lacks this, and is offline." },
	[PROBLEM_UPSTREAM] = { 502, "BadGateway",
			       "The mirror lacks this, and could not fetch it." },
};

static const char *phrase_of(int status)
{
	for (size_t i = 0; i < ARRAY_LENGTH(phrases); i++)
		if (phrases[i].status == status)
			return phrases[i].phrase;
	return "";
}

struct http_date response_format_date(time_t date)
{
	struct http_date formatted = { "" };
	struct tm fields;
	if (gmtime_r(&date, &fields))
		strftime(formatted.text, sizeof formatted.text, RESPONSE_DATE_FORMAT, &fields);
	return formatted;
}

void response_start(struct response *response, int status)
{
	response->status = status;
	array_push(&response->pieces)->text = &response->head;
	buffer_printf(&response->head, "HTTP/1.1 %d %s\r\n", status, phrase_of(status));
	response_add_header(response, "Server", "netbench");
	response_add_header(response, "Date", response_format_date(time(NULL)).text);
}

void response_start_xml(struct response *response, int status)
{
	response_start(response, status);
	response_add_header(response, "Content-Type", "application/xml");
	buffer_add_text(&response->text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
}

void response_start_problem(struct response *response, enum problem problem)
{
	response_start_xml(response, problems[problem].status);
	if (problems[problem].header)
		buffer_add_text(&response->head, problems[problem].header);
	buffer_printf(&response->text, "<Error><Code>%s</Code><Message>%s</Message></Error>\n",
		      problems[problem].code, problems[problem].message);
}

void response_add_header(struct response *response, const char *name, const char *value)
{
	buffer_add_text(&response->head, name);
	buffer_add_text(&response->head, ": ");
	buffer_add_text(&response->head, value);
	buffer_add_text(&response->head, "\r\n");
}

void response_add_line(struct response *response, const char *header)
{
	buffer_add_text(&response->head, header);
	buffer_add_text(&response->head, "\r\n");
}

static void add_piece(struct response *response, struct piece piece)
{
	if (piece.length)
		*array_push(&response->pieces) = piece;
	response->left_bytes += piece.length;
}

static void place_text(struct response *response)
{
	int64_t start = response->text_placed_bytes, end = (int64_t)response->text.length;
	add_piece(response, (struct piece){ &response->text, start, end - start });
	response->text_placed_bytes = end;
}

void response_add_file(struct response *response, int64_t offset, int64_t length)
{
	place_text(response);
	add_piece(response, (struct piece){ NULL, offset, length });
}

void response_add_entry(struct response *response, const struct entry *entry, int64_t offset,
			int64_t length)
{
	for (int64_t end = offset + length; offset < end;) {
		struct extent part = entry_locate(entry, offset, end);
		if (part.file_offset < 0) {
			response->promised_bytes += end - offset;
			return;
		}
		response_add_file(response, part.file_offset, part.length);
		offset += part.length;
	}
}

void response_finish(struct response *response, const struct request *request, bool keep_alive)
{
	place_text(response);
	bool opens_tunnel = response->status == 200 && text_equal(request->method, "CONNECT");
	if (response->status != 304 && response->promised_bytes >= 0 && !opens_tunnel)
		buffer_printf(&response->head, "Content-Length: %" PRId64 "\r\n",
			      response->left_bytes + response->promised_bytes);
	if (!keep_alive || request->old_version)
		response_add_header(response, "Connection", keep_alive ? "keep-alive" : "close");
	buffer_add_text(&response->head, "\r\n");
	if (request_is_head(request))
		response->left_bytes = response->promised_bytes = 0;
	response->pieces.items[0].length = (int64_t)response->head.length;
	response->left_bytes += (int64_t)response->head.length;
}

void response_truncate(struct response *response)
{
	int64_t head_bytes = (int64_t)response->head.length;
	int64_t body_bytes = response->left_bytes - head_bytes;
	response->left_bytes = body_bytes ? head_bytes + body_bytes / 2 : head_bytes / 2;
}

void response_deliver(struct response *response, const char *bytes, int64_t length)
{
	length = MIN(length, response->promised_bytes);
	buffer_set_length(&response->text, 0);
	buffer_add(&response->text, bytes, (size_t)length);
	response->pieces.count = response->next_piece = 0;
	response->text_placed_bytes = 0;
	response->promised_bytes -= length;
	place_text(response);
}

struct piece response_peek(const struct response *response, int64_t most_bytes)
{
	struct piece piece = response->pieces.items[response->next_piece];
	piece.length = MIN(piece.length, MIN(most_bytes, response->left_bytes));
	return piece;
}

void response_advance(struct response *response, int64_t bytes)
{
	struct piece *piece = &response->pieces.items[response->next_piece];
	piece->offset += bytes;
	piece->length -= bytes;
	response->next_piece += piece->length == 0;
	response->sent_bytes += bytes;
	response->left_bytes -= bytes;
}

int64_t response_body_bytes_sent(const struct response *response)
{
	return MAX(0, response->sent_bytes - (int64_t)response->head.length);
}

void response_clear(struct response *response)
{
	close_descriptor(&response->file_fd);
	buffer_set_length(&response->head, 0);
	buffer_free(&response->text); /* A listing may be large. */
	response->status = 0;
	response->promised_bytes = 0;
	response->pieces.count = response->next_piece = 0;
	response->text_placed_bytes = response->sent_bytes = response->left_bytes = 0;
}

void response_free(struct response *response)
{
	response_clear(response);
	buffer_free(&response->head);
	array_free(&response->pieces);
}
