#include "capture/http/http1_line.h"

#include "capture/parse/cursor.h"

#define LONGEST_METHOD_BYTES 24

size_t http1_method_bytes(const uint8_t *bytes, size_t length)
{
	size_t count = 0;
	while (count < length && ((bytes[count] >= 'A' && bytes[count] <= 'Z') ||
				  (count && (bytes[count] == '-' || bytes[count] == '_'))))
		count++;
	return count;
}

bool http1_starts_message(enum side side, const uint8_t *bytes, size_t length)
{
	if (side == SERVER)
		return length >= 7 && memcmp(bytes, "HTTP/1.", 7) == 0;
	size_t count = http1_method_bytes(bytes, smaller(length, LONGEST_METHOD_BYTES));
	return count >= 3 && count < length && bytes[count] == ' ';
}

static const char *read_version(struct slice *line)
{
	return slice_take_prefix(line, "HTTP/1.1")   ? "HTTP/1.1"
	       : slice_take_prefix(line, "HTTP/1.0") ? "HTTP/1.0"
						     : NULL;
}

const char *http1_parse_request_line(struct slice line, struct slice *method, struct slice *target)
{
	const char *first = memchr(line.at, ' ', line.length);
	const char *last = memrchr(line.at, ' ', line.length);
	if (!first || first == line.at || first == last || first - line.at > LONGEST_METHOD_BYTES)
		return NULL;
	*method = (struct slice){ line.at, (size_t)(first - line.at) };
	*target = (struct slice){ first + 1, (size_t)(last - first - 1) };
	struct slice rest = { last + 1, line.length - (size_t)(last + 1 - line.at) };
	const char *protocol = read_version(&rest);
	return rest.length ? NULL : protocol;
}

int64_t http1_parse_status_line(struct slice line)
{
	if (!read_version(&line) || !slice_take_prefix(&line, " "))
		return UNKNOWN;
	int64_t status = slice_take_number(&line, 10);
	return status >= 100 && status <= 999 ? status : UNKNOWN;
}

static struct slice trimmed(struct slice text)
{
	while (text.length && (*text.at == ' ' || *text.at == '\t'))
		text.at++, text.length--;
	while (text.length && (text.at[text.length - 1] == ' ' || text.at[text.length - 1] == '\t'))
		text.length--;
	return text;
}

bool http1_parse_header(struct slice line, struct slice *name, struct slice *value)
{
	const char *colon = memchr(line.at, ':', line.length);
	if (!colon)
		return false;
	*name = (struct slice){ line.at, (size_t)(colon - line.at) };
	*value = trimmed((struct slice){ colon + 1, line.length - name->length - 1 });
	return true;
}
