#include "base/url.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

void url_escape(struct buffer *out, const char *text)
{
	for (; *text; text++)
		if (isalnum((uint8_t)*text) || strchr("-._~/", *text))
			buffer_add_char(out, *text);
		else
			buffer_printf(out, "%%%02X", (uint8_t)*text);
}

bool url_unescape(char *text)
{
	char *out = text;
	for (; *text; text++, out++) {
		*out = *text;
		if (*text != '%')
			continue;
		if (!isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
			return false;
		*out = (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
		if (!*out)
			return false;
		text += 2;
	}
	*out = '\0';
	return true;
}

const char *url_path(const char *url)
{
	const char *scheme_end = url + strcspn(url, ":/?#"); /* A query may hold another URL. */
	if (strncmp(scheme_end, "://", strlen("://")) != 0)
		return url;
	const char *host = scheme_end + strlen("://");
	return host + strcspn(host, "/?#");
}

char *url_resolve(const char *base, const char *reference)
{
	const char *path = url_path(base), *end = path + strcspn(path, "?#");
	if (reference[strcspn(reference, ":/?#")] == ':')
		end = base;
	else if (reference[0] == '/')
		end = reference[1] == '/' ? base + strcspn(base, "/") : path;
	else if (*path != '/')
		return xasprintf("%.*s/%s", (int)(end - base), base, reference);
	else if (reference[0] != '?')
		end = (const char *)memrchr(path, '/', (size_t)(end - path)) + 1;
	return xasprintf("%.*s%s", (int)(end - base), base, reference);
}
