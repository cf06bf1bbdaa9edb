#include "suite/source.h"

#include "base/redact.h"
#include "base/text.h"

static void add_words(cJSON *object, const char *key, const struct strlist *words)
{
	cJSON *list = cJSON_AddArrayToObject(object, key);
	scoped_strlist struct strlist redacted = { 0 };
	redact_words(words, &redacted);
	array_each(word, &redacted) {
		scoped_free char *valid = text_from_bytes(*word, strlen(*word));
		cJSON_AddItemToArray(list, cJSON_CreateString(valid));
	}
}

static void add_suite(cJSON *source, const struct suite *suite)
{
	if (!suite->name) {
		cJSON_AddStringToObject(source, "name", suite->chosen.items[0]);
		return;
	}
	cJSON *entry = cJSON_CreateObject();
	scoped_free char *path = xasprintf("%s/%s", suite->folder, basename(suite->file.path));
	scoped_free char *text = suite_redacted_text(suite);
	cJSON_AddStringToObject(entry, "name", suite->name);
	cJSON_AddStringToObject(entry, "path", path);
	cJSON_AddStringToObject(entry, "text", text);
	add_words(entry, "cases", &suite->chosen);
	cJSON_AddItemToArray(json_get(source, "suites"), entry);
}

cJSON *source_describe(const struct plan *plan, const struct strlist *command)
{
	const struct plan_options *options = &plan->options;
	cJSON *source = cJSON_CreateObject();
	cJSON_AddArrayToObject(source, "suites");
	array_each(suite, &plan->suites)
		add_suite(source, *suite);
	add_words(source, "command", command);
	add_words(source, "params", &options->params);
	add_words(source, "budgets", &options->budgets);
	if (options->origin.count)
		add_words(source, "origin", &options->origin);
	add_words(source, "conditions", &options->conditions);
	cJSON_AddStringToObject(source, "measure", options->measure); /* Adds nothing for NULL. */
	cJSON_AddStringToObject(source, "shard", options->shard);
	cJSON_AddNumberToObject(source, "repeat", (double)options->repeat);
	cJSON_AddNumberToObject(source, "warmup", (double)options->warmup);
	cJSON_AddNumberToObject(source, "memory_limit_bytes", (double)options->memory_limit_bytes);
	cJSON_AddNumberToObject(source, "timeout_s", options->timeout_s);
	return source;
}

static const char *get_text(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_get(object, key));
}

static int64_t get_count(const cJSON *object, const char *key)
{
	double number = cJSON_GetNumberValue(json_get(object, key));
	return number >= 0 && number < 0x1p62 ? (int64_t)number : UNKNOWN;
}

static void get_words(const cJSON *object, const char *key, struct strlist *words)
{
	values_each(word, json_get(object, key))
		strlist_adopt(words, json_as_text(word));
}

static void restore_options(const cJSON *source, const struct strlist *params,
			    struct plan_options *options)
{
	scoped_strlist struct strlist stored = { 0 };
	get_words(source, "params", &stored);
	array_each(word, &stored) {
		scoped_free char *key = xstrndup(*word, strcspn(*word, "="));
		if (!strlist_get(params, key))
			strlist_add(&options->params, *word);
	}
	strlist_add_all(&options->params, params);
	get_words(source, "budgets", &options->budgets);
	get_words(source, "origin", &options->origin);
	options->measure = get_text(source, "measure");
	options->shard = get_text(source, "shard");
	options->repeat = get_count(source, "repeat");
	options->warmup = get_count(source, "warmup");
	options->memory_limit_bytes = get_count(source, "memory_limit_bytes");
	options->timeout_s = cJSON_GetNumberValue(json_get(source, "timeout_s"));
}

int source_restore(struct plan *plan, const struct strlist *params, struct error *err)
{
	scoped_strlist struct strlist command = { 0 };
	const char *name = get_text(plan->source, "name");
	restore_options(plan->source, params, &plan->options);
	get_words(plan->source, "command", &command);
	if (name && !suite_of_command(&plan->suites, name, &command, err))
		return -1;
	values_each(entry, json_get(plan->source, "suites")) {
		const char *path = get_text(entry, "path"), *text = get_text(entry, "text");
		struct suite *suite =
			suite_parse(&plan->suites, text_or_empty(path), text_or_empty(text), err);
		if (!suite)
			return -1;
		get_words(entry, "cases", &suite->chosen);
	}
	return 0;
}

bool source_matches(const cJSON *source, const cJSON *stored)
{
	scoped_json cJSON *copy = cJSON_Duplicate(source, true);
	if (!json_get(stored, "conditions"))
		cJSON_DeleteItemFromObject(copy, "conditions");
	scoped_free char *text = json_print(copy), *stored_text = json_print(stored);
	return text_equal(text, stored_text);
}

bool source_conditions(const cJSON *source, struct strlist *conditions)
{
	get_words(source, "conditions", conditions);
	return json_get(source, "conditions") != NULL;
}
