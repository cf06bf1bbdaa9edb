#include "suite/expand.h"

#include <ctype.h>

#include "base/install.h"
#include "base/text.h"
#include "record/params.h"

#define MOST_NESTED 16
#define MOST_LOOKUPS 100000
#define MOST_EXPANDED_BYTES (8 << 20)

struct expander {
	const struct variant *variant;
	struct places *places;
	struct error *err;
	const char *open[MOST_NESTED]; /* The placeholders whose values are being expanded. */
	size_t depth, lookups, bytes;
};

static const char *const built_in[] = { "origin", "data",   "here",	"scratch",
					"shared", "python", "netbench", "helpers" };

static cJSON *expand_node(struct expander *expander, const cJSON *node);

#define fail(expander, ...) (error_format((expander)->err, EXIT_BAD_INPUT, __VA_ARGS__), NULL)

static cJSON *place(const char *value, const char *placeholder, bool *used)
{
	if (used)
		*used = true;
	return cJSON_CreateString(value ? value : placeholder);
}

static cJSON *look_up_built_in(struct expander *expander, const char *name)
{
	struct places *places = expander->places;
	if (text_equal(name, "origin"))
		return place(places->origin, "{origin}", &places->used_origin);
	if (text_equal(name, "data"))
		return place(places->data, "{data}", &places->used_data);
	if (text_equal(name, "scratch"))
		return place(places->scratch, "{scratch}", NULL);
	if (text_equal(name, "shared"))
		return place(places->shared, "{shared}", NULL);
	if (text_equal(name, "here"))
		return cJSON_CreateString(expander->variant->suite->folder);
	if (text_equal(name, "python"))
		return cJSON_CreateString(suite_python());
	if (text_equal(name, "netbench") || text_equal(name, "helpers")) {
		scoped_free char *path =
			text_equal(name, "netbench") ? install_self_path() : install_helpers_path();
		return cJSON_CreateString(path);
	}
	if (getenv(name))
		return fail(expander, "unknown placeholder {%s}; for the variable, write {env:%s}",
			    name, name);
	struct suggestion near = { .word = name };
	for (const cJSON *value = expander->variant->values->child; value; value = value->next)
		suggestion_offer(&near, value->string);
	for (size_t i = 0; i < ARRAY_LENGTH(built_in); i++)
		suggestion_offer(&near, built_in[i]);
	return fail(
		expander, "unknown placeholder {%s}; %s", name,
		suggestion_hint(&near, "", "declare it in 'params', or write {{ and }} for braces")
			.text);
}

/* Follows the dotted names after the first of `path` down from `value`. */
static const cJSON *find_field(struct expander *expander, const cJSON *value,
			       const struct strlist *path, const char *name)
{
	for (size_t i = 1; i < path->count; i++) {
		const cJSON *field = json_get(value, path->items[i]);
		if (!field) {
			struct suggestion near = { .word = path->items[i] };
			for (field = cJSON_IsObject(value) ? value->child : NULL; field;
			     field = field->next)
				suggestion_offer(&near, field->string);
			return fail(expander, "{%s}: '%s' has no field '%s'; %s", name,
				    value->string ? value->string : path->items[0], path->items[i],
				    suggestion_hint(&near, "", "add it to each named value").text);
		}
		value = field;
	}
	return value;
}

static bool is_open(const struct expander *expander, const char *name)
{
	for (size_t i = 0; i < expander->depth; i++)
		if (text_equal(expander->open[i], name))
			return true;
	return false;
}

static cJSON *look_up(struct expander *expander, const char *name)
{
	const struct variant *variant = expander->variant;
	if (++expander->lookups > MOST_LOOKUPS || expander->depth == MOST_NESTED)
		return fail(expander, "{%s} is nested more than %d deep, or expands too many times",
			    name, MOST_NESTED);
	if (text_starts_with(name, "env:")) {
		const char *variable = name + strlen("env:"), *value = getenv(variable);
		return value ? cJSON_CreateString(value)
			     : fail(expander, "{%s} needs the variable %s, which is not set", name,
				    variable);
	}
	scoped_strlist struct strlist path = { 0 };
	strlist_split(&path, name, '.');
	const cJSON *value = json_get(variant->values, path.items[0]);
	/* Inside its own value a parameter's name means the built-in: "python": ["{python}", …]. */
	if (!value || is_open(expander, name))
		return look_up_built_in(expander, name);
	const cJSON *named = case_named_values(variant->suite, variant->node, path.items[0]);
	const cJSON *meaning = named ? json_get(named, value->valuestring) : value;
	if (path.count == 1 &&
	    (named ? cJSON_IsObject(meaning) : variant_value_is_literal(variant, value)))
		return cJSON_Duplicate(value, true);
	if (!(meaning = find_field(expander, meaning, &path, name)))
		return NULL;
	expander->open[expander->depth++] = name;
	cJSON *expanded = expand_node(expander, meaning);
	expander->depth--;
	return expanded;
}

/* Of the placeholder that starts here, braces included; 0 for other text, such as JSON or awk. */
static size_t placeholder_length(const char *at)
{
	if (*at != '{' || !(isalpha((unsigned char)at[1]) || at[1] == '_'))
		return 0;
	size_t length = text_starts_with(at, "{env:") ? strlen("{env:") : 1;
	length += strspn(at + length, PARAM_NAME_CHARACTERS ".");
	return at[length] == '}' ? length + 1 : 0;
}

static cJSON *expand_text(struct expander *expander, const char *text)
{
	scoped_buffer struct buffer out = { 0 };
	for (const char *at = text; *at;) {
		size_t length = placeholder_length(at);
		if (!length) {
			buffer_add_char(&out, *at);
			at += text_starts_with(at, "{{") || text_starts_with(at, "}}") ? 2 : 1;
			continue;
		}
		scoped_free char *name = xstrndup(at + 1, length - 2);
		scoped_json cJSON *value = look_up(expander, name);
		if (!value || (at == text && !at[length]))
			return take(value);
		scoped_free char *spelt = json_as_text(value);
		buffer_add_text(&out, spelt);
		at += length;
		if (out.length > MOST_EXPANDED_BYTES)
			break;
	}
	if ((expander->bytes += out.length) > MOST_EXPANDED_BYTES)
		return fail(expander, "placeholders expand to more than %d MiB",
			    MOST_EXPANDED_BYTES >> 20);
	return cJSON_CreateString(buffer_text(&out));
}

static cJSON *expand_node(struct expander *expander, const cJSON *node)
{
	if (cJSON_IsString(node)) {
		cJSON *expanded = expand_text(expander, node->valuestring);
		if (!expanded && expander->depth == 0)
			json_file_locate(&expander->variant->suite->file, node, expander->err);
		return expanded;
	}
	scoped_json cJSON *copy = cJSON_Duplicate(node, false);
	for (const cJSON *child = node->child; child; child = child->next) {
		cJSON *expanded = expand_node(expander, child);
		if (!expanded)
			return NULL;
		if (child->string)
			cJSON_AddItemToObject(copy, child->string, expanded);
		else
			cJSON_AddItemToArray(copy, expanded);
	}
	return take(copy);
}

cJSON *expand(const struct variant *variant, const cJSON *node, struct places *places,
	      struct error *err)
{
	struct expander expander = { .variant = variant, .places = places, .err = err };
	return expand_node(&expander, node);
}
