#include "cases/native/stores/location.h"

#include <ctype.h>
#include <stdint.h>
#include <strings.h>

#include "base/text.h"
#include "base/url.h"

static bool has_scheme(const char *location, const char *scheme)
{
	return strncasecmp(location, scheme, strlen(scheme)) == 0;
}

bool location_is_remote(const char *location)
{
	const char *at = location;
	while (isalnum((uint8_t)*at) || *at == '+')
		at++;
	return at > location && text_starts_with(at, "://") && !has_scheme(location, "file://");
}

bool location_is_http(const char *location)
{
	return has_scheme(location, "http://") || has_scheme(location, "https://");
}

const char *location_path(const char *location)
{
	return location + (has_scheme(location, "file://") ? strlen("file://") : 0);
}

static const char *query_of(const char *location)
{
	return location + strcspn(location, location_is_http(location) ? "?#" : "");
}

static size_t name_length(const char *location)
{
	const char *end = query_of(location);
	while (end > location && end[-1] == '/')
		end--;
	return (size_t)(end - location);
}

void location_join(struct buffer *out, const char *folder, const char *key)
{
	out->length = 0;
	buffer_add(out, folder, name_length(folder));
	buffer_add_char(out, '/');
	if (location_is_http(folder))
		url_escape(out, key);
	else
		buffer_add_text(out, key);
	buffer_add_text(out, query_of(folder));
}

bool location_has_suffix(const char *location, const char *suffix)
{
	size_t length = name_length(location), wanted = strlen(suffix);
	return length >= wanted && strncasecmp(location + length - wanted, suffix, wanted) == 0;
}
