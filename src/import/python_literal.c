#include "import/python_literal.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define MOST_DEPTH 16
#define LARGEST_EXACT 0x1p53

static cJSON *take_value(const char **at, int depth);

static bool take_char(const char **at, char wanted)
{
	*at += strspn(*at, " ");
	if (**at != wanted)
		return false;
	++*at;
	return true;
}

/* From just past a backslash. Knows the escapes that repr writes. */
static bool take_escape(const char **at, struct buffer *out)
{
	static const char letters[] = "nrt\\'\"", meanings[] = "\n\r\t\\'\"";
	const char *letter = **at ? strchr(letters, **at) : NULL;
	size_t digits = **at == 'x' ? 2 : **at == 'u' ? 4 : **at == 'U' ? 8 : 0;
	if (!letter && !digits)
		return false;
	scoped_free char *hex = xstrndup(++*at, digits);
	if (strspn(hex, "0123456789abcdefABCDEF") != digits)
		return false;
	*at += digits;
	uint32_t code =
		letter ? (uint8_t)meanings[letter - letters] : (uint32_t)strtoul(hex, NULL, 16);
	buffer_add_utf8(out, code ? code : REPLACEMENT_CHARACTER);
	return true;
}

static cJSON *take_string(const char **at)
{
	scoped_buffer struct buffer text = { 0 };
	char quote = *(*at)++;
	while (**at && **at != quote) {
		char c = *(*at)++;
		if (c != '\\')
			buffer_add_char(&text, c);
		else if (!take_escape(at, &text))
			return NULL;
	}
	return take_char(at, quote) ? cJSON_CreateString(buffer_text(&text)) : NULL;
}

/* A number, a constant, or any other expression, up to the comma or bracket that ends it. */
static cJSON *take_word(const char **at)
{
	const char *start = *at;
	for (int depth = 0; **at && (depth > 0 || !strchr(",:)]}", **at)); ++*at)
		depth += (strchr("([{<", **at) != NULL) - (strchr(")]}>", **at) != NULL);
	if (*at == start)
		return NULL;
	scoped_free char *word = xstrndup(start, (size_t)(*at - start));
	double number;
	if (parse_number(word, &number) && (fabs(number) <= LARGEST_EXACT || strpbrk(word, ".e")))
		return cJSON_CreateNumber(number);
	if (text_equal(word, "True") || text_equal(word, "False"))
		return cJSON_CreateBool(*word == 'T');
	return text_equal(word, "None") ? cJSON_CreateNull() : cJSON_CreateString(word);
}

static bool take_item(const char **at, cJSON *container, int depth)
{
	scoped_json cJSON *first = take_value(at, depth);
	if (!first || cJSON_IsArray(container))
		return first && cJSON_AddItemToArray(container, take(first));
	scoped_free char *key = json_as_text(first);
	cJSON *value = take_char(at, ':') ? take_value(at, depth) : NULL;
	return value && cJSON_AddItemToObject(container, key, value);
}

static cJSON *take_container(const char **at, int depth)
{
	char opening = *(*at)++;
	char closing = (char)(opening == '{' ? '}' : opening == '[' ? ']' : ')');
	scoped_json cJSON *container = opening == '{' ? cJSON_CreateObject() : cJSON_CreateArray();
	while (!take_char(at, closing))
		if (!take_item(at, container, depth + 1) ||
		    (!take_char(at, ',') && **at != closing))
			return NULL;
	return take(container);
}

static cJSON *take_value(const char **at, int depth)
{
	*at += strspn(*at, " ");
	if (!**at || depth > MOST_DEPTH)
		return NULL;
	if (**at == 'u' && ((*at)[1] == '\'' || (*at)[1] == '"')) /* Python 2 */
		++*at;
	if (**at == '\'' || **at == '"')
		return take_string(at);
	return strchr("{[(", **at) ? take_container(at, depth) : take_word(at);
}

cJSON *python_literal(const char *repr)
{
	const char *at = repr;
	scoped_json cJSON *value = take_value(&at, 0);
	return value && !*at ? take(value) : cJSON_CreateString(repr);
}
