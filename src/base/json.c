#include "base/json.h"

#include <ctype.h>
#include <iconv.h>
#include <stdint.h>

#include "base/files.h"
#include "base/text.h"

#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int line_at(const char *text, const char *position)
{
	int line = 1;
	for (; text < position; text++)
		line += *text == '\n' || (*text == '\r' && text[1] != '\n');
	return line;
}

/* JSON starts with an ASCII character, so a zero byte beside it tells UTF-16 (RFC 4627). */
static const char *encoding_of(const uint8_t *bytes, size_t length)
{
	if (length >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])))
		return "UTF-16LE";
	if (length >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])))
		return "UTF-16BE";
	return "UTF-8";
}

static int decode_text(struct json_file *file, const char *bytes, size_t length, struct error *err)
{
	const char *encoding = encoding_of((const uint8_t *)bytes, length);
	iconv_t converter = iconv_open("UTF-8", encoding);
	if (converter == (iconv_t)-1)
		return error_input(err, "%s is in %s; save it as UTF-8", file->path, encoding);
	size_t room = length + length / 2;
	char *in = (char *)bytes, *out = file->text = xmalloc(room + 1);
	bool converted = iconv(converter, &in, &length, &out, &room) != (size_t)-1;
	iconv_close(converter);
	*out = '\0';
	const char *end = strchr(file->text, '\0');
	if (!converted || end != out)
		return error_input(err, "%s:%d: this is not %s text; save the file as UTF-8",
				   file->path, line_at(file->text, end), encoding);
	const char *start = file->text;
	while (text_starts_with(start, BYTE_ORDER_MARK)) /* Converting a file can add a second. */
		start += strlen(BYTE_ORDER_MARK);
	memmove(file->text, start, (size_t)(end - start) + 1);
	return 0;
}

/* From an opening quote to the closing one, or to the end of the line without one. */
static const char *string_end(const char *at)
{
	for (at++; *at && *at != '"' && *at != '\n'; at++)
		if (*at == '\\' && at[1])
			at++;
	return at;
}

/* Past the string that starts here, if one does. */
static const char *skip_string(const char *at)
{
	if (*at != '"')
		return at;
	at = string_end(at);
	return at + (*at == '"');
}

/* Past the comment that starts here, if one does. */
static const char *skip_comment(const char *at)
{
	if (*at == '#' || text_starts_with(at, "//"))
		return at + strcspn(at, "\r\n");
	const char *end = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
	return end ? end + 2 : at;
}

static size_t non_finite_length(const char *at)
{
	static const char *const words[] = { "NaN", "Infinity", "-Infinity" };
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if (*at == words[i][0] && text_starts_with(at, words[i]))
			return strlen(words[i]);
	return 0;
}

static int make_plain(struct json_file *file, struct error *err)
{
	scoped_buffer struct buffer out = { 0 };
	size_t comma_at = 0; /* Of a comma that only space has followed. */
	int depth = 0;
	for (const char *at = file->text, *end; *at; at = end) {
		if ((end = skip_comment(at)) != at) {
			for (; at < end; at++)
				buffer_add(&out, strchr("\r\n", *at) ? at : " ", 1);
			continue;
		}
		if (*at == ']' || *at == '}') {
			depth--;
			if (comma_at)
				out.data[comma_at] = ' ';
		} else if ((*at == '[' || *at == '{') && ++depth > JSON_MAX_DEPTH) {
			return error_input(err, "%s:%d: nested more than %d deep", file->path,
					   line_at(file->text, at), JSON_MAX_DEPTH);
		}
		if (!strchr(SPACE, *at))
			comma_at = *at == ',' ? out.length : 0;
		size_t word = non_finite_length(at);
		end = *at == '"' ? string_end(at) + 1 : at + (word ? word : 1);
		if (*at == '"' && end[-1] != '"')
			return error_input(err, "%s:%d: a string has no closing quote on its line",
					   file->path, line_at(file->text, at));
		if (word)
			buffer_printf(&out, "\"%.*s\"", (int)word, at);
		else if ((uint8_t)*at < ' ' && !strchr(SPACE, *at))
			buffer_add_char(&out, ' '); /* As cJSON takes it; walk must agree. */
		else
			buffer_add(&out, at, (size_t)(end - at));
	}
	file->plain = buffer_take(&out);
	return 0;
}

static const char *likely_cause(const char *plain, const char *at)
{
	const char *before = at;
	while (before > plain && strchr(SPACE, before[-1]))
		before--;
	if (!at[strspn(at, SPACE)] || (!at[1] && !strchr("]}", *at)))
		return "the file ends before its brackets close";
	if (*at == '\\')
		return "a backslash in a string must be doubled";
	if (*at == '\'' || (before > plain && before[-1] == '\'') || (uint8_t)*at >= 0x80)
		return "strings take straight double quotes";
	if (before > plain &&
	    (strchr("\"]}", before[-1]) || (before < at && isalnum((uint8_t)before[-1]))))
		return "a comma, colon or bracket is missing";
	return "keys and text take double quotes; true, false and null are in lower case";
}

int json_file_parse(struct json_file *file, const char *path, const char *bytes, size_t length,
		    struct error *err)
{
	*file = (struct json_file){ .path = xstrdup(path) };
	if (decode_text(file, bytes, length, err) < 0 || make_plain(file, err) < 0)
		return -1;
	if (!file->plain[strspn(file->plain, SPACE)])
		return error_input(err, "%s is empty", path);
	const char *at = file->plain;
	file->root = cJSON_ParseWithOpts(file->plain, &at, true);
	if (file->root)
		return 0;
	int shown = (int)strcspn(at, "\r\n");
	return error_input(err, "%s:%d: not valid JSON%s%.*s%s: %s", path, line_at(file->plain, at),
			   shown ? " near '" : "", shown > 24 ? 24 : shown, at, shown ? "'" : "",
			   likely_cause(file->plain, at));
}

int json_file_read(struct json_file *file, const char *path, size_t most_bytes, struct error *err)
{
	scoped_buffer struct buffer bytes = { 0 };
	*file = (struct json_file){ 0 };
	if (read_user_file(path, most_bytes, &bytes, err) < 0)
		return -1;
	return json_file_parse(file, path, buffer_text(&bytes), bytes.length, err);
}

void json_file_free(struct json_file *file)
{
	free(file->path);
	free(file->text);
	free(file->plain);
	cJSON_Delete(file->root);
	*file = (struct json_file){ 0 };
}

/* Is given each value and where its member starts and its text ends. Returns true to stop. */
typedef bool value_visitor(void *user, cJSON *node, int depth, const char *start, const char *end);

/* cJSON keeps no positions, so walk the text in step with the tree. */
static bool walk(cJSON *node, int depth, const char **at, value_visitor *visit, void *user)
{
	*at += strspn(*at, SPACE ",]}");
	const char *start = *at;
	if (node->string) {
		*at = skip_string(*at);
		*at += strspn(*at, SPACE ":");
	}
	if (**at == '"')
		*at = skip_string(*at);
	else
		*at += **at == '[' || **at == '{' ? 1 : strcspn(*at, SPACE ",]}");
	if (visit(user, node, depth, start, *at))
		return true;
	for (cJSON *child = node->child; child; child = child->next)
		if (walk(child, depth + 1, at, visit, user))
			return true;
	return false;
}

struct node_search {
	const cJSON *wanted;
	const char *found;
};

static bool find_node(void *user, cJSON *node, int depth, const char *start, const char *end)
{
	(void)depth, (void)end;
	struct node_search *search = user;
	search->found = start;
	return node == search->wanted;
}

struct speller {
	const char *name;
	int depth; /* Of the member of that name that we are under; 0 outside one. */
};

/* 20.0 and 1e3 are other ways to write a number; 3.10 and 20 digits are not. */
static bool loses_digits(const char *written, const char *printed)
{
	return !text_equal(written, printed) && !strpbrk(written, "eE") &&
	       !text_ends_with(written, ".0");
}

static bool keep_spelling(void *user, cJSON *node, int depth, const char *start, const char *end)
{
	struct speller *speller = user;
	if (!speller->depth || depth <= speller->depth)
		speller->depth = text_equal(node->string, speller->name) ? depth : 0;
	if (!speller->depth || !cJSON_IsNumber(node))
		return false;
	const char *first = end;
	while (first > start && !strchr(SPACE ":", first[-1]))
		first--;
	scoped_free char *written = xstrndup(first, (size_t)(end - first));
	scoped_free char *printed = json_print(node);
	if (loses_digits(written, printed)) {
		node->type = cJSON_String;
		node->valuestring = take(written);
	}
	return false;
}

void json_file_keep_spelling(struct json_file *file, const char *name)
{
	const char *at = file->plain;
	walk(file->root, 0, &at, keep_spelling, &(struct speller){ name });
}

int json_file_locate(const struct json_file *file, const cJSON *node, struct error *err)
{
	const char *at = file->plain;
	struct node_search search = { node };
	if (!walk(file->root, 0, &at, find_node, &search))
		return error_prefix(err, "%s", file->path);
	return error_prefix(err, "%s:%d", file->path, line_at(file->plain, search.found));
}

char *json_print(const cJSON *value)
{
	char *text = cJSON_PrintUnformatted(value);
	return text ? text : xstrdup("null");
}

char *json_as_text(const cJSON *value)
{
	return cJSON_IsString(value) ? xstrdup(value->valuestring) : json_print(value);
}

static int by_key(const void *a, const void *b)
{
	return strcmp((*(cJSON *const *)a)->string, (*(cJSON *const *)b)->string);
}

void json_sort_keys(cJSON *object)
{
	size_t count = (size_t)cJSON_GetArraySize(object);
	scoped_free cJSON **members = xcalloc(count, sizeof(cJSON *));
	for (size_t i = 0; i < count; i++)
		members[i] = cJSON_DetachItemViaPointer(object, object->child);
	qsort(members, count, sizeof(cJSON *), by_key);
	for (size_t i = 0; i < count; i++)
		cJSON_AddItemToArray(object, members[i]); /* Which leaves its key alone. */
}

void json_add_string(struct buffer *out, const char *text)
{
	scoped_free char *valid = text_from_bytes(text, strlen(text));
	buffer_add_char(out, '"');
	for (const char *at = valid; *at; at++) {
		uint8_t c = (uint8_t)*at;
		if (c == '"' || c == '\\')
			buffer_printf(out, "\\%c", c);
		else if (c == '\n')
			buffer_add_text(out, "\\n");
		else if (c < 0x20 || c == 0x7f || c == '<')
			buffer_printf(out, "\\u%04x", c);
		else if (c == 0xc2 && (uint8_t)at[1] < 0xa0) /* A terminal obeys these too. */
			buffer_printf(out, "\\u%04x", (uint8_t)(*++at));
		else
			buffer_add_char(out, *at);
	}
	buffer_add_char(out, '"');
}

static bool is_key_end(const char *at)
{
	for (const char *before = NULL; at != before; at = skip_comment(at + strspn(at, SPACE)))
		before = at;
	return *at == ':';
}

/* Returns where the string ends. */
static const char *rewrite_string(struct buffer *out, const char *at, json_text_changer *change,
				  void *user)
{
	const char *end = skip_string(at);
	scoped_json cJSON *string = cJSON_ParseWithLength(at, (size_t)(end - at));
	scoped_free char *changed =
		string ? change(user, string->valuestring, is_key_end(end)) : NULL;
	if (changed && !text_equal(changed, string->valuestring))
		json_add_string(out, changed);
	else
		buffer_add(out, at, (size_t)(end - at));
	return end;
}

static void rewrite_comment(struct buffer *out, const char *at, const char *end,
			    json_text_changer *change, void *user)
{
	int opening_bytes = *at == '#' ? 1 : 2;
	const char *closing = text_starts_with(at, "/*") ? "*/" : "";
	scoped_free char *inside =
		xstrndup(at + opening_bytes, (size_t)(end - at - opening_bytes) - strlen(closing));
	scoped_free char *changed = change(user, inside, false);
	buffer_printf(out, "%.*s%s%s", opening_bytes, at, changed ? changed : inside, closing);
}

char *json_file_rewrite(const struct json_file *file, json_text_changer *change, void *user)
{
	struct buffer out = { 0 };
	for (const char *at = file->text, *end; *at; at = end) {
		if (*at == '"') {
			end = rewrite_string(&out, at, change, user);
		} else if ((end = skip_comment(at)) == at) {
			buffer_add_char(&out, *end++);
		} else {
			rewrite_comment(&out, at, end, change, user);
		}
	}
	return buffer_take(&out);
}
