#include "origin/request.h"

#include <ctype.h>
#include <stdint.h>
#include <strings.h>

#include "base/text.h"
#include "base/url.h"

static bool is_token_char(char c)
{
	return isalnum((uint8_t)c) || (c && strchr("!#$%&'*+-.^_`|~", c));
}

static bool is_token(const char *text)
{
	const char *end = text;
	while (is_token_char(*end))
		end++;
	return end > text && !*end;
}

/* Up to and including the empty line; 0 if that has not come. */
static size_t measure_head(const char *bytes, size_t length)
{
	const char *line = bytes, *end;
	while ((end = memchr(line, '\n', length - (size_t)(line - bytes)))) {
		if (end == line || (end == line + 1 && *line == '\r'))
			return (size_t)(end + 1 - bytes);
		line = end + 1;
	}
	return 0;
}

static bool has_control_chars(const char *head, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (iscntrl((uint8_t)head[i]) && head[i] != '\t' && head[i] != '\n' &&
		    (head[i] != '\r' || head[i + 1] != '\n'))
			return true;
	return false;
}

static char *cut_line(char **rest)
{
	char *line = strsep(rest, "\n");
	*strchrnul(line, '\r') = '\0';
	return line;
}

static bool parse_request_line(struct request *request, char *line)
{
	const char *method = strsep(&line, " "), *target = strsep(&line, " ");
	request->old_version = text_equal(line, "HTTP/1.0");
	if (!(request->old_version || text_equal(line, "HTTP/1.1")) || !is_token(method))
		return false;
	request->method = method;
	request->target = target;
	return true;
}

static bool parse_header(struct request *request, char *line)
{
	const char *name = strsep(&line, ":");
	if (!line || !is_token(name))
		return false;
	line += strspn(line, " \t");
	for (char *end = line + strlen(line); end > line && isblank((uint8_t)end[-1]);)
		*--end = '\0';
	*array_push(&request->headers) = (struct field){ name, line };
	return true;
}

static bool parse_query(struct request *request, char *query)
{
	for (char *plus = query; plus && (plus = strchr(plus, '+'));)
		*plus = ' ';
	for (char *value; (value = strsep(&query, "&"));) {
		char *name = strsep(&value, "=");
		if (!url_unescape(name) || (value && !url_unescape(value)))
			return false;
		if (*name)
			*array_push(&request->parameters) =
				(struct field){ name, text_or_empty(value) };
	}
	return true;
}

static void merge_slashes(char *path)
{
	char *out = path;
	for (const char *in = path; *in; in++)
		if (*in != '/' || (out > path && out[-1] != '/'))
			*out++ = *in;
	*out = '\0';
}

static bool parse_target(struct request *request)
{
	const char *target = request->target;
	if (text_starts_with(target, "http://") || text_starts_with(target, "https://")) {
		target = strchr(target, '/') + 2;
		target += strcspn(target, "/?");
	} else if (text_equal(request->method, "CONNECT")) {
		target = "";
	} else if (*target != '/') {
		return false;
	}
	buffer_set_length(&request->url, 0);
	buffer_add(&request->url, target, strlen(target) + 1);
	char *query = request->url.data, *path = strsep(&query, "?");
	if (!url_unescape(path))
		return false;
	merge_slashes(path);
	request->path = path;
	return parse_query(request, query);
}

static bool may_keep_alive(const struct request *request)
{
	bool wanted = !request->old_version;
	array_each(header, &request->headers) {
		if (!strcasecmp(header->name, "Transfer-Encoding") ||
		    (!strcasecmp(header->name, "Content-Length") &&
		     !text_equal(header->value, "0")))
			return false;
		if (strcasecmp(header->name, "Connection") != 0)
			continue;
		if (strcasestr(header->value, "close"))
			return false;
		wanted = wanted || strcasestr(header->value, "keep-alive");
	}
	return wanted;
}

static bool parse_head(struct request *request, const char *bytes, size_t length)
{
	buffer_set_length(&request->head, 0);
	buffer_add(&request->head, bytes, length);
	char *rest = request->head.data;
	if (has_control_chars(rest, length) || !parse_request_line(request, cut_line(&rest)))
		return false;
	for (char *line; *(line = cut_line(&rest));)
		if (!parse_header(request, line))
			return false;
	if (!parse_target(request))
		return false;
	request->keep_alive = may_keep_alive(request);
	return true;
}

enum request_state request_parse(struct request *request, const char *bytes, size_t length,
				 size_t *used_bytes)
{
	request->method = request->target = request->path = NULL;
	request->headers.count = request->parameters.count = 0;
	request->old_version = request->keep_alive = false;

	size_t start = 0, end = length < REQUEST_MOST_BYTES ? length : REQUEST_MOST_BYTES;
	while (start < end && (bytes[start] == '\r' || bytes[start] == '\n'))
		start++; /* RFC 9112, 2.2 */
	/* Checked at once, because a TLS client at the wrong port never sends an empty line. */
	if (start < end && !is_token_char(bytes[start]))
		return REQUEST_MALFORMED;
	size_t head_bytes = measure_head(bytes + start, end - start);
	if (!head_bytes)
		return end == REQUEST_MOST_BYTES ? REQUEST_TOO_LARGE : REQUEST_PARTIAL;
	*used_bytes = start + head_bytes;
	return parse_head(request, bytes + start, head_bytes) ? REQUEST_WHOLE : REQUEST_MALFORMED;
}

void request_free(struct request *request)
{
	array_free(&request->headers);
	array_free(&request->parameters);
	buffer_free(&request->head);
	buffer_free(&request->url);
}

const char *request_header(const struct request *request, const char *name)
{
	array_each(header, &request->headers)
		if (!strcasecmp(header->name, name))
			return header->value;
	return NULL;
}

const char *request_parameter(const struct request *request, const char *name)
{
	array_each(parameter, &request->parameters)
		if (text_equal(parameter->name, name))
			return parameter->value;
	return NULL;
}

const char *request_range(const struct request *request)
{
	return request_header(request, "x-ms-range") ?: request_header(request, "Range");
}

bool request_is_head(const struct request *request)
{
	return text_equal(request->method, "HEAD");
}
