#include "mirror/head.h"

#include <ctype.h>

#include "base/stretch.h"
#include "base/text.h"

void head_free(struct head *head)
{
	strlist_free(&head->headers);
	*head = (struct head){ 0 };
}

bool header_is_valid(const char *line)
{
	size_t name_bytes = strcspn(line, ": \t");
	for (const char *at = line; *at; at++)
		if (iscntrl((uint8_t)*at) && *at != '\t')
			return false;
	return name_bytes && line[name_bytes] == ':';
}

static bool has_name(const char *line, const char *name)
{
	if ((*line | 0x20) != (*name | 0x20))
		return false;
	size_t length = strlen(name);
	return !strncasecmp(line, name, length) && (line[length] == ':' || name[length - 1] == '-');
}

bool header_is_one_of(const char *line, const char *const *names)
{
	for (; *names; names++)
		if (has_name(line, *names))
			return true;
	return false;
}

bool header_is_hop(const char *line)
{
	return header_is_one_of(line, WORDS("Connection", "Keep-Alive", "Proxy-", "TE", "Trailer",
					    "Transfer-Encoding", "Upgrade", "HTTP2-Settings",
					    "Expect", "Alt-Svc", "Content-Length"));
}

const char *header_find(const struct strlist *headers, const char *name)
{
	array_each(line, headers)
		if (has_name(*line, name)) {
			const char *value = *line + strlen(name) + 1;
			return value + strspn(value, " \t");
		}
	return NULL;
}

bool head_same_version(const struct head *a, const struct head *b)
{
	const char *validator = header_find(&a->headers, "ETag") || header_find(&b->headers, "ETag")
					? "ETag"
					: "Last-Modified";
	return a->status == b->status && a->size_bytes == b->size_bytes &&
	       text_equal(header_find(&a->headers, validator), header_find(&b->headers, validator));
}
