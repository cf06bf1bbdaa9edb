#include "suite/suite.h"

#include <libgen.h>
#include <unistd.h>

#include "base/files.h"
#include "base/map.h"
#include "base/redact.h"
#include "base/secret_name.h"
#include "base/text.h"
#include "suite/settings.h"

static const char *const suite_keys[] = { "$schema", "description", "params", "data",
					  "origin",  "cases",	    NULL };

const cJSON *values_first(const cJSON *node)
{
	return cJSON_IsArray(node) ? node->child : cJSON_IsNull(node) ? NULL : node;
}

const cJSON *values_next(const cJSON *node, const cJSON *value)
{
	return value == node ? NULL : value->next;
}

const cJSON *suite_cases(const struct suite *suite)
{
	return json_get(suite->file.root, "cases");
}

const char *suite_case_name(const cJSON *node)
{
	return cJSON_GetStringValue(json_get(node, "name"));
}

const cJSON *suite_setting(const struct suite *suite, const cJSON *node, const char *key)
{
	const cJSON *own = json_get(node, key);
	return own ? own : json_get(suite->file.root, key);
}

size_t suite_ending_length(const char *path)
{
	const char *dot = strrchr(path, '.');
	return dot && strcasecmp(dot, ".json") == 0 ? strlen(dot) : 0;
}

const char *suite_python(void)
{
	const char *python = getenv("NETBENCH_PYTHON");
	return python && *python ? python : "python3";
}

int suite_check_keys(const struct suite *suite, const cJSON *object, const char *what,
		     const char *const *known, struct error *err)
{
	scoped_map struct map seen = { 0 };
	if (!cJSON_IsObject(object))
		return suite_error(suite, object, err, "%s must be an object, in { }", what);
	for (const cJSON *member = object->child; member; member = member->next) {
		size_t count = seen.count;
		map_intern(&seen, member->string);
		if (seen.count == count)
			return suite_error(suite, member, err,
					   "%s has the key '%s' twice; keep one", what,
					   member->string);
		struct suggestion near = { .word = member->string };
		const char *const *key = known;
		for (; key && *key && !text_equal(*key, member->string); key++)
			suggestion_offer(&near, *key);
		if (key && !*key)
			return suite_error(
				suite, member, err, "unknown key '%s' in %s; %s", member->string,
				what,
				suggestion_hint(&near, "", "see 'man 5 netbench-suite'").text);
	}
	return 0;
}

static int check_cases(const struct suite *suite, struct error *err)
{
	scoped_map struct map names = { 0 };
	const cJSON *root = suite->file.root;
	if (suite_check_keys(suite, root, "the suite", suite_keys, err) < 0)
		return -1;
	if (!values_first(suite_cases(suite)))
		return suite_error(
			suite, root, err,
			"the suite needs 'cases', a list of objects with a name and a command");
	values_each(node, suite_cases(suite)) {
		if (settings_check_case_keys(suite, node, err) < 0)
			return -1;
		const char *name = suite_case_name(node);
		if (!name || !*name)
			return suite_error(suite, node, err, "a case needs a 'name', in quotes");
		if (!values_first(json_get(node, "command")))
			return suite_error(
				suite, node, err,
				"case '%s' needs a 'command', such as [\"python3\", \"read.py\"]",
				name);
		size_t count = names.count;
		map_intern(&names, name);
		if (names.count == count)
			return suite_error(suite, json_get(node, "name"), err,
					   "two cases have the name '%s'; rename one", name);
	}
	return 0;
}

/* Collects the strings at or below members that are named like secrets. */
static void find_secrets(const cJSON *node, enum secret_name above, struct map *secrets)
{
	const char *text = cJSON_GetStringValue(node);
	enum secret_name own = secret_name(stretch_of(text_or_empty(node->string)), IN_SETTING);
	enum secret_name name = own > above ? own : above;
	if (text && !strchr(text, '{') && !known_secrets_is_dummy(text) &&
	    secret_value(name, stretch_of(text)))
		map_put(secrets, text, strlen(text))->value = secrets;
	for (const cJSON *child = node->child; child; child = child->next)
		find_secrets(child, name, secrets);
}

/* Collects the words that only the option before them gives away, also in cases that do not run. */
static void find_secret_arguments(const cJSON *node, struct map *secrets)
{
	scoped_strlist struct strlist words = { 0 }, redacted = { 0 };
	for (const cJSON *child = node->child; child; child = child->next)
		if (cJSON_IsArray(node) && cJSON_IsString(child))
			strlist_add(&words, child->valuestring);
		else
			find_secret_arguments(child, secrets);
	redact_words(&words, &redacted);
	for (size_t i = 0; i < words.count; i++) {
		scoped_free char *alone = redact_text(words.items[i]);
		if (!text_equal(alone, redacted.items[i]))
			map_put(secrets, words.items[i], strlen(words.items[i]))->value = secrets;
	}
}

/* The suite's own secrets may be too short to be known. A key that is a plain word is none. */
static char *redact_string(void *secrets, const char *text, bool is_key)
{
	if (is_key)
		return strpbrk(text, "=:") ? redact_text(text) : NULL;
	return map_get(secrets, text, strlen(text)) ? xstrdup(REDACTED) : redact_text(text);
}

char *suite_redacted_text(const struct suite *suite)
{
	scoped_map struct map secrets = { 0 };
	find_secrets(suite->file.root, NAMES_NO_SECRET, &secrets);
	find_secret_arguments(suite->file.root, &secrets);
	return json_file_rewrite(&suite->file, redact_string, &secrets);
}

static char *remember_string(void *secrets, const char *text, bool is_key)
{
	if (!is_key && map_get(secrets, text, strlen(text)))
		known_secrets_add(text);
	redact_remember_within(text);
	return NULL;
}

static struct suite *add_suite(struct suite_list *suites, const char *path, const char *bytes,
			       size_t length, struct error *err)
{
	struct suite *suite = *array_push(suites) = xcalloc(1, sizeof *suite);
	if (json_file_parse(&suite->file, path, bytes, length, err) < 0 ||
	    check_cases(suite, err) < 0)
		return NULL;
	json_file_keep_spelling(&suite->file, "params");
	json_file_keep_spelling(&suite->file, "command");
	const char *file_name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	size_t suffix = suite_ending_length(file_name);
	suite->name = text_starts_with(file_name, "asv.conf.json")
			      ? xstrdup("asv") /* As `import` names it. */
			      : xstrndup(file_name, strlen(file_name) - suffix);
	scoped_free char *copy = xstrdup(path);
	const char *folder = dirname(copy);
	if (!(suite->folder = realpath(folder, NULL)))
		suite->folder = xstrdup(folder);

	scoped_map struct map secrets = { 0 };
	find_secrets(suite->file.root, NAMES_NO_SECRET, &secrets);
	free(json_file_rewrite(&suite->file, remember_string, &secrets));
	return suite;
}

struct suite *suite_read(struct suite_list *suites, const char *path, struct error *err)
{
	scoped_buffer struct buffer bytes = { 0 };
	if (read_user_file(path, SUITE_MAX_BYTES, &bytes, err) < 0)
		return NULL;
	return add_suite(suites, path, buffer_text(&bytes), bytes.length, err);
}

struct suite *suite_parse(struct suite_list *suites, const char *path, const char *text,
			  struct error *err)
{
	return add_suite(suites, path, text, strlen(text), err);
}

struct suite *suite_of_command(struct suite_list *suites, const char *case_name,
			       const struct strlist *command, struct error *err)
{
	scoped_buffer struct buffer text = { 0 };
	buffer_add_text(&text, "{\"cases\": {\"command\": \"\", \"name\": ");
	json_add_string(&text, case_name);
	buffer_add_text(&text, "}}");
	struct suite *suite = suite_parse(suites, "the command line", text.data, err);
	if (!suite)
		return NULL;
	free(take(suite->name));
	strlist_add(&suite->chosen, suite_case_name(suite_cases(suite)));

	/* Added to the tree rather than the text, because arguments need not be UTF-8. */
	cJSON *words = cJSON_CreateArray();
	array_each(word, command) {
		scoped_free char *opened = text_replace(*word, "{", "{{");
		scoped_free char *literal = text_replace(opened, "}", "}}");
		cJSON_AddItemToArray(words, cJSON_CreateString(literal));
	}
	redact_remember_arguments(command->items);
	cJSON_ReplaceItemInObject(json_get(suite->file.root, "cases"), "command", words);
	return suite;
}

void suite_list_free(struct suite_list *suites)
{
	array_each(item, suites) {
		struct suite *suite = *item;
		free(suite->name);
		free(suite->folder);
		json_file_free(&suite->file);
		strlist_free(&suite->chosen);
		free(suite);
	}
	array_free(suites);
}
