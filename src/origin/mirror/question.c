#include "origin/mirror/question.h"

#include "base/redact.h"
#include "base/stretch.h"
#include "base/text.h"
#include "origin/faults.h"

static bool has_port(const char *host)
{
	const char *colon = strrchr(host, ':');
	return colon && !strchr(colon, ']');
}

/* The origin's own redirects add it last. */
static void drop_redirect_mark(char *url)
{
	static const char mark[] = REDIRECTED_PARAMETER "=1";
	char *end = strchr(url, '\0') - sizeof mark;
	if (text_ends_with(url, mark) && (*end == '?' || *end == '&'))
		*end = '\0';
}

bool question_read(struct question *question, const struct request *request, bool is_tls, int port)
{
	const char *host = request_header(request, "Host"), *scheme = is_tls ? "https" : "http";
	*question = (struct question){ .request = request };
	if (*request->target != '/')
		question->url = xstrdup(request->target);
	else if (!host || !*host || strpbrk(host, "/?#@\\ \t"))
		return false;
	else if (port && !has_port(host)) /* HDF5's ros3 leaves it out. */
		question->url = xasprintf("%s://%s:%d%s", scheme, host, port, request->target);
	else
		question->url = xasprintf("%s://%s%s", scheme, host, request->target);
	drop_redirect_mark(question->url);
	question->key = key_of_url(question->url);
	return true;
}

void question_free(struct question *question)
{
	free(take(question->url));
}

void question_to_query(const struct question *question, struct query *query)
{
	*query = (struct query){ request_is_head(question->request), xstrdup(question->url) };
	array_each(header, &question->request->headers) {
		scoped_free char *line = xasprintf("%s: %s", header->name, header->value);
		if (!header_is_hop(line))
			strlist_adopt(&query->headers, take(line));
	}
}

struct mirror_key question_variant_key(const struct question *question)
{
	const struct request *request = question->request;
	scoped_buffer struct buffer which = { 0 };
	buffer_printf(&which, "%s\n%s", request->method, text_or_empty(request_range(request)));
	for (const char *const *name =
		     WORDS("Accept", "Accept-Encoding", "If-Match", "If-None-Match",
			   "If-Modified-Since", "If-Unmodified-Since", "If-Range");
	     *name; name++)
		buffer_printf(&which, "\n%s", text_or_empty(request_header(request, *name)));
	return key_of_reply(&question->key, which.data);
}

static bool holds_secret(const char *text)
{
	scoped_free char *redacted = redact_text(text);
	return !text_equal(text, redacted);
}

bool question_has_secret(const struct question *question)
{
	array_each(header, &question->request->headers) {
		scoped_free char *line = xasprintf("%s: %s", header->name, header->value);
		if (holds_secret(line))
			return true;
	}
	return holds_secret(question->url);
}

/* A cookie may hold ordinary words, and SigV4 signs each request anew. */
void question_remember_secrets(const struct question *question)
{
	array_each(header, &question->request->headers) {
		scoped_free char *line = xasprintf("%s: %s", header->name, header->value);
		if (!strcasecmp(header->name, "Cookie") || strstr(line, "Signature="))
			continue;
		redact_remember_within(line);
		if (!strcasecmp(header->name, "Authorization"))
			known_secrets_add(strrchr(line, ' ') + 1);
	}
	redact_remember_within(question->url);
}

bool question_may_have_signed_range(const struct question *question)
{
	const struct request *request = question->request;
	const char *authorization = request_header(request, "Authorization");
	array_each(parameter, &request->parameters)
		if (strcasestr(parameter->name, "SignedHeaders") &&
		    strcasestr(parameter->value, "range"))
			return true;
	return request_header(request, "Range") != request_range(request) ||
	       (authorization && strncasecmp(authorization, "Bearer ", 7) != 0 &&
		strncasecmp(authorization, "Basic ", 6) != 0);
}
