#include "suite/variant.h"

#include "base/map.h"
#include "base/redact.h"
#include "base/text.h"
#include "record/params.h"

#define RESERVED_NAME "case"
#define RESERVED_MESSAGE \
	"a parameter cannot be named 'case', because selectors use that word; choose another name"

struct maker {
	const struct suite *suite;
	const cJSON *node;
	size_t room; /* For this many combinations. */
	struct error *err;
};

void variant_list_free(struct variant_list *variants)
{
	array_each(variant, variants)
		cJSON_Delete(variant->values);
	array_free(variants);
}

static bool is_param_name(const char *name)
{
	return *name && !name[strspn(name, PARAM_NAME_CHARACTERS)];
}

bool values_are_same(const cJSON *a, const cJSON *b)
{
	scoped_free char *a_text = json_as_text(a);
	scoped_free char *b_text = json_as_text(b);
	return text_equal(a_text, b_text);
}

/* A number or a boolean only if it prints back as it was typed: 3.10 and 007 stay text. */
static cJSON *typed_value(const char *text)
{
	scoped_json cJSON *parsed = cJSON_Parse(text);
	scoped_free char *printed = json_print(parsed);
	bool keeps = (cJSON_IsNumber(parsed) || cJSON_IsBool(parsed)) && text_equal(printed, text);
	return keeps ? take(parsed) : cJSON_CreateString(text);
}

cJSON *overrides_parse(const struct strlist *words, struct error *err)
{
	scoped_json cJSON *overrides = cJSON_CreateObject();
	array_each(word, words) {
		const char *equals = strchrnul(*word, '=');
		scoped_free char *key = xstrndup(*word, (size_t)(equals - *word));
		if (!*equals || !is_param_name(key)) {
			error_format(err, EXIT_BAD_INPUT, "--param takes KEY=VALUE, not '%s'",
				     *word);
			return NULL;
		}
		if (text_equal(key, RESERVED_NAME)) {
			error_format(err, EXIT_BAD_INPUT, RESERVED_MESSAGE);
			return NULL;
		}
		if (redact_is_secret(key, equals + 1))
			known_secrets_add(equals + 1);
		redact_remember_within(equals + 1);
		cJSON *list = json_get(overrides, key);
		cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(overrides, key),
				     typed_value(equals + 1));
	}
	return take(overrides);
}

/* Whether a `params`, be it a matrix or a list of combinations, has this key. */
static bool declares(const cJSON *params, const char *key)
{
	values_each(object, params)
		if (json_get(object, key))
			return true;
	return false;
}

static bool mentions(const cJSON *node, const char *key)
{
	size_t length = strlen(key);
	const char *text = cJSON_GetStringValue(node);
	for (; text && (text = strchr(text, '{')); text++)
		if (strncmp(text + 1, key, length) == 0 && text[1 + length] &&
		    strchr("}.", text[1 + length]))
			return true;
	for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
		if (mentions(child, key))
			return true;
	return false;
}

bool case_uses_param(const struct suite *suite, const cJSON *node, const char *key)
{
	const cJSON *shared = json_get(suite->file.root, "params");
	return !suite->name || declares(json_get(node, "params"), key) || declares(shared, key) ||
	       mentions(node, key) || mentions(shared, key) ||
	       mentions(suite_setting(suite, node, "data"), key) ||
	       mentions(suite_setting(suite, node, "origin"), key);
}

const cJSON *case_named_values(const struct suite *suite, const cJSON *node, const char *key)
{
	const cJSON *own = json_get(json_get(node, "params"), key);
	const cJSON *shared = json_get(json_get(suite->file.root, "params"), key);
	return cJSON_IsObject(own) ? own : cJSON_IsObject(shared) ? shared : NULL;
}

bool named_value_is_default(const cJSON *value)
{
	return !cJSON_IsFalse(json_get(value, "default"));
}

static int check_room(const struct maker *maker, size_t count, size_t factor)
{
	if (count * factor <= maker->room)
		return 0;
	return suite_error(
		maker->suite, maker->node, maker->err,
		"case '%s' brings the plan to more than %d combinations; use fewer values, or several batches",
		suite_case_name(maker->node), MOST_VARIANTS);
}

static void put(cJSON *combination, const char *key, const cJSON *value)
{
	cJSON_DeleteItemFromObjectCaseSensitive(combination, key);
	cJSON_AddItemToObject(combination, key, cJSON_Duplicate(value, true));
}

/* Replaces the combinations by each of them joined with each of `more`, whose keys win. */
static int cross(const struct maker *maker, cJSON **combinations, const cJSON *more)
{
	if (check_room(maker, (size_t)cJSON_GetArraySize(*combinations),
		       (size_t)cJSON_GetArraySize(more)) < 0)
		return -1;
	scoped_json cJSON *before = *combinations;
	*combinations = cJSON_CreateArray();
	values_each(left, before)
		values_each(right, more) {
			cJSON *joined = cJSON_Duplicate(left, true);
			for (const cJSON *value = right->child; value; value = value->next)
				put(joined, value->string, value);
			cJSON_AddItemToArray(*combinations, joined);
		}
	return 0;
}

static void add_single(cJSON *combinations, const char *key, const cJSON *value)
{
	cJSON *combination = cJSON_CreateObject();
	put(combination, key, value);
	cJSON_AddItemToArray(combinations, combination);
}

/* The suite's own spelling of a value that the user typed, so that "1" and 1 are one run. */
static const cJSON *as_declared(const cJSON *declared, const cJSON *typed)
{
	values_each(value, declared)
		if (values_are_same(value, typed))
			return value;
	return typed;
}

/* One key of a matrix, as combinations of that key alone. */
static cJSON *axis_of(const char *key, const cJSON *declared, const cJSON *given)
{
	cJSON *axis = cJSON_CreateArray();
	if (given) {
		values_each(value, given)
			add_single(axis, key, as_declared(declared, value));
	} else if (cJSON_IsObject(declared)) {
		for (const cJSON *named = declared->child; named; named = named->next) {
			scoped_json cJSON *name = cJSON_CreateString(named->string);
			if (named_value_is_default(named))
				add_single(axis, key, name);
		}
	} else {
		values_each(value, declared)
			add_single(axis, key, value);
	}
	return axis;
}

/* A value that some combinations have selects those; any other takes the key's place in all. */
static int override_listed(const struct maker *maker, cJSON **listed, const cJSON *given)
{
	scoped_json cJSON *before = *listed;
	*listed = cJSON_CreateArray();
	if (check_room(maker, (size_t)cJSON_GetArraySize(before),
		       (size_t)cJSON_GetArraySize(given)) < 0)
		return -1;
	values_each(value, given) {
		bool selects = false;
		values_each(combination, before)
			selects |= values_are_same(json_get(combination, given->string), value);
		values_each(combination, before) {
			if (selects &&
			    !values_are_same(json_get(combination, given->string), value))
				continue;
			cJSON *copy = cJSON_Duplicate(combination, true);
			if (!selects)
				put(copy, given->string, value);
			cJSON_AddItemToArray(*listed, copy);
		}
	}
	return 0;
}

static int check_params(const struct maker *maker, const cJSON *params)
{
	if (cJSON_IsArray(params) && !params->child)
		return suite_error(maker->suite, params, maker->err,
				   "'params' lists no combination");
	values_each(object, params) {
		if (suite_check_keys(maker->suite, object, "'params'", NULL, maker->err) < 0)
			return -1;
		for (const cJSON *member = object->child; member; member = member->next)
			if (text_equal(member->string, RESERVED_NAME))
				return suite_error(maker->suite, member, maker->err,
						   RESERVED_MESSAGE);
			else if (!is_param_name(member->string))
				return suite_error(
					maker->suite, member, maker->err,
					"the parameter name '%s' may hold only letters, digits, '_' and '-'",
					member->string);
	}
	return 0;
}

/* Crosses in one `params`, less the keys of a matrix that the matrix `hiding` has too. */
static int cross_params(const struct maker *maker, cJSON **combinations, const cJSON *params,
			const cJSON *hiding, const cJSON *overrides)
{
	if (check_params(maker, params) < 0)
		return -1;
	if (cJSON_IsArray(params)) {
		scoped_json cJSON *listed = cJSON_Duplicate(params, true);
		for (const cJSON *given = overrides ? overrides->child : NULL; given;
		     given = given->next)
			if (declares(params, given->string) &&
			    override_listed(maker, &listed, given) < 0)
				return -1;
		return cross(maker, combinations, listed);
	}
	for (const cJSON *declared = params ? params->child : NULL; declared;
	     declared = declared->next) {
		if (json_get(hiding, declared->string))
			continue;
		scoped_json cJSON *axis =
			axis_of(declared->string, declared, json_get(overrides, declared->string));
		if (!axis->child)
			return suite_error(
				maker->suite, declared, maker->err,
				"the parameter '%s' has no value; give one here or with --param %s=VALUE",
				declared->string, declared->string);
		if (cross(maker, combinations, axis) < 0)
			return -1;
	}
	return 0;
}

/* Named values are stored by name, which is text even where it looks like a number. */
static int resolve_names(const struct maker *maker, cJSON *values)
{
	for (cJSON *value = values->child, *next; value; value = next) {
		next = value->next;
		const cJSON *named = case_named_values(maker->suite, maker->node, value->string);
		if (!named)
			continue;
		scoped_free char *name = json_as_text(value);
		if (json_get(named, name)) {
			cJSON_ReplaceItemInObjectCaseSensitive(values, named->string,
							       cJSON_CreateString(name));
			continue;
		}
		scoped_strlist struct strlist names = { 0 };
		for (const cJSON *known = named->child; known; known = known->next)
			strlist_add(&names, known->string);
		scoped_free char *listed = strlist_join(&names, ", ");
		return suite_error(maker->suite, named, maker->err,
				   "'%s' has no value named '%s'; choose from %s", named->string,
				   name, listed);
	}
	return 0;
}

/* The same for 1 and "1". The caller frees it. */
static char *spell_values(const cJSON *values)
{
	scoped_json cJSON *spelt = cJSON_CreateObject();
	for (const cJSON *value = values->child; value; value = value->next) {
		scoped_free char *text = json_as_text(value);
		cJSON_AddStringToObject(spelt, value->string, text);
	}
	return json_print(spelt);
}

/* Takes over `key`. */
static bool is_new(struct map *seen, char *key)
{
	size_t count = seen->count;
	map_intern(seen, key);
	free(key);
	return seen->count > count;
}

static int add_distinct(const struct maker *maker, cJSON *combinations, const cJSON *overrides,
			struct variant_list *variants)
{
	scoped_map struct map seen = { 0 };
	scoped_map struct map stored = { 0 };
	while (combinations->child) {
		scoped_json cJSON *values =
			cJSON_DetachItemViaPointer(combinations, combinations->child);
		if (resolve_names(maker, values) < 0)
			return -1;
		json_sort_keys(values);
		if (!is_new(&seen, spell_values(values)))
			continue;
		struct variant *variant = array_push(variants);
		*variant = (struct variant){ maker->suite, maker->node, take(values), overrides };
		if (!is_new(&stored, variant_params(variant)))
			return error_input(
				maker->err,
				"two values in case '%s' would both be stored as REDACTED; give them names, as netbench-suite(5) shows, or rename a parameter that holds no secret",
				suite_case_name(maker->node));
	}
	return 0;
}

int variants_add(struct variant_list *variants, const struct suite *suite, const cJSON *node,
		 const cJSON *overrides, struct error *err)
{
	struct maker maker = { suite, node, MOST_VARIANTS - variants->count, err };
	const cJSON *shared = json_get(suite->file.root, "params"), *own = json_get(node, "params");
	scoped_json cJSON *combinations = cJSON_Parse("[{}]");
	if (cross_params(&maker, &combinations, shared, own, overrides) < 0 ||
	    cross_params(&maker, &combinations, own, NULL, overrides) < 0)
		return -1;
	for (const cJSON *given = overrides ? overrides->child : NULL; given; given = given->next) {
		const char *key = given->string;
		if (declares(shared, key) || declares(own, key) ||
		    !case_uses_param(suite, node, key))
			continue;
		scoped_json cJSON *axis = axis_of(key, NULL, given);
		if (cross(&maker, &combinations, axis) < 0)
			return -1;
	}
	return add_distinct(&maker, combinations, overrides, variants);
}

char *variant_params(const struct variant *variant)
{
	scoped_json cJSON *stored = cJSON_CreateObject();
	for (const cJSON *value = variant->values->child; value; value = value->next) {
		scoped_free char *text = json_as_text(value);
		scoped_free char *redacted = redact_text(text);
		bool is_name = case_named_values(variant->suite, variant->node, value->string);
		if (redact_is_secret(value->string, text) && !is_name)
			cJSON_AddStringToObject(stored, value->string, REDACTED);
		else if (!text_equal(text, redacted))
			cJSON_AddStringToObject(stored, value->string, redacted);
		else
			put(stored, value->string, value);
	}
	scoped_free char *text = json_print(stored);
	return text_from_bytes(text, strlen(text));
}

static bool holds_text(const cJSON *node, const char *text)
{
	for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
		if (text_equal(cJSON_GetStringValue(child), text) || holds_text(child, text))
			return true;
	return false;
}

bool variant_value_is_literal(const struct variant *variant, const cJSON *value)
{
	const char *text = cJSON_GetStringValue(value);
	return text && json_get(variant->overrides, value->string) &&
	       !holds_text(json_get(variant->node, "params"), text) &&
	       !holds_text(json_get(variant->suite->file.root, "params"), text);
}
