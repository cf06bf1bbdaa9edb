#include "suite/settings.h"

#include "base/fault.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"
#include "record/budget.h"

struct key_reader {
	const struct variant *variant;
	const struct strlist *given;
	struct places places;
	struct case_settings *settings;
	const cJSON *source; /* The key being read, as it stands in the file. */
	struct error *err;
};

/* `value` is expanded and not null; `field` is in the settings. */
typedef int read_fn(struct key_reader *reader, const cJSON *value, void *field);

struct key {
	const char *name;
	read_fn *read;
	size_t offset;
};

static int expected(struct key_reader *reader, const char *what, const cJSON *value)
{
	scoped_free char *got = json_print(value);
	return suite_error(reader->variant->suite, reader->source, reader->err,
			   "'%s' takes %s, not %.80s", reader->source->string, what, got);
}

static int read_text(struct key_reader *reader, const cJSON *value, void *field)
{
	if (!cJSON_IsString(value) && !cJSON_IsNumber(value))
		return expected(reader, "text", value);
	scoped_free char *text = json_as_text(value);
	*(char **)field = *text ? take(text) : NULL;
	return 0;
}

static int read_skip(struct key_reader *reader, const cJSON *value, void *field)
{
	if (cJSON_IsTrue(value))
		*(char **)field = xstrdup("the suite says to skip it");
	return cJSON_IsBool(value) ? 0 : read_text(reader, value, field);
}

/* Lists within the list are spliced in. */
static int read_words(struct key_reader *reader, const cJSON *value, void *field)
{
	values_each(word, value) {
		if (cJSON_IsObject(word) || cJSON_IsNull(word))
			return expected(reader, "a list of words", word);
		if (!cJSON_IsArray(word))
			strlist_adopt(field, json_as_text(word));
		else if (read_words(reader, word, field) < 0)
			return -1;
	}
	return 0;
}

static int read_command(struct key_reader *reader, const cJSON *value, void *field)
{
	const char *written = cJSON_GetStringValue(reader->source);
	if (written && strchr(written, ' '))
		return expected(reader,
				"a list with one item for each argument (no shell splits it)",
				value);
	if (read_words(reader, value, field) < 0)
		return -1;
	redact_remember_arguments(((struct strlist *)field)->items);
	return 0;
}

static int read_env(struct key_reader *reader, const cJSON *value, void *field)
{
	if (!cJSON_IsObject(value))
		return expected(reader, "an object such as {\"NAME\": \"value\"}", value);
	for (const cJSON *variable = value->child; variable; variable = variable->next) {
		scoped_free char *text = json_as_text(variable);
		if (!*variable->string || strchr(variable->string, '=') || variable->child)
			return expected(reader, "names without '=', each with one value", value);
		if (!cJSON_IsNull(variable))
			strlist_set(field, variable->string, text);
	}
	return 0;
}

static int read_count(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *text = json_as_text(value);
	int64_t *count = field, least = field == &reader->settings->repeat;
	if (!parse_integer(text, count) || *count < least)
		return expected(reader, least ? "a whole number from 1" : "a whole number", value);
	return 0;
}

static int read_seconds(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *text = json_as_text(value);
	return parse_duration(text, field) ? 0 : expected(reader, "a number of seconds", value);
}

static int read_size(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *text = json_as_text(value);
	return parse_size(text, field) ? 0 : expected(reader, "a size such as \"2GiB\"", value);
}

static int read_expect(struct key_reader *reader, const cJSON *value, void *field)
{
	enum status status;
	const char *name = cJSON_GetStringValue(value);
	if (text_equal(name, ""))
		return 0;
	if (!status_parse(name, &status) || status <= STATUS_INTERRUPTED)
		return expected(reader, "ok, wrong, skipped, failed, crashed, oom or timeout",
				value);
	*(const char **)field = status_name(status);
	return 0;
}

static int read_checksum(struct key_reader *reader, const cJSON *value, void *field)
{
	if (cJSON_IsArray(value))
		return read_words(reader, value, &reader->settings->checksum_command);
	return read_text(reader, value, field);
}

static int read_budgets(struct key_reader *reader, const cJSON *value, void *field)
{
	if (!cJSON_IsObject(value))
		return expected(reader, "an object such as {\"requests\": 40}", value);
	for (const cJSON *limit = value->child; limit; limit = limit->next) {
		struct budget budget;
		if (cJSON_IsNull(limit))
			continue;
		scoped_free char *text = json_as_text(limit);
		scoped_free char *word = xasprintf("%s=%s", limit->string, text);
		if (budget_parse(word, &budget, reader->err) < 0)
			return json_file_locate(&reader->variant->suite->file, reader->source,
						reader->err);
		strlist_add(field, word);
	}
	return 0;
}

static int read_data(struct key_reader *reader, const cJSON *value, void *field)
{
	if (!cJSON_IsObject(value))
		return expected(reader, "an object with an entry for each file to generate", value);
	*(char **)field = json_print(value);
	return 0;
}

static int read_root(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *path = NULL;
	if (read_text(reader, value, &path) < 0)
		return -1;
	if (path)
		*(char **)field =
			*path == '/' ? take(path)
				     : xasprintf("%s/%s", reader->variant->suite->folder, path);
	return 0;
}

static int read_flag(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *text = json_as_text(value);
	*(bool *)field = text_equal(text, "true");
	return *(bool *)field || text_equal(text, "false")
		       ? 0
		       : expected(reader, "true or false", value);
}

static int read_origin_number(struct key_reader *reader, const cJSON *value, void *field)
{
	scoped_free char *text = json_as_text(value);
	scoped_free char *option = text_replace(reader->source->string, "_", "-");
	double number;
	if (!parse_number(text, &number) || number < 0)
		return expected(reader, "a number, 0 or more", value);
	if (text_equal(option, "seed") && number != floor(number))
		return expected(reader, "a whole number", value);
	if (text_equal(option, "bandwidth-mbit") && number > 0)
		reader->settings->link_mbit = number;
	strlist_adopt(field, xasprintf("--%s=%s", option, text));
	return 0;
}

static int read_faults(struct key_reader *reader, const cJSON *value, void *field)
{
	const cJSON *written = cJSON_IsObject(reader->source) ? reader->source : value;
	if (suite_check_keys(reader->variant->suite, written, "'faults'", fault_names,
			     reader->err) < 0)
		return -1;
	for (const cJSON *fault = value->child; fault; fault = fault->next) {
		scoped_free char *text = json_as_text(fault);
		double share;
		if (!parse_number(text, &share) || share < 0 || share > 1)
			return expected(reader, "fractions of the requests, from 0 to 1", fault);
		strlist_adopt(field, xasprintf("--fault=%s=%s", fault->string, text));
	}
	return 0;
}

#define KEY(name, read, field)                                    \
	{                                                         \
		name, read, offsetof(struct case_settings, field) \
	}

static const struct key skip_key = KEY("skip", read_skip, skip);
static const struct key data_key = KEY("data", read_data, data);

static const struct key case_keys[] = {
	KEY("command", read_command, run.command),
	KEY("setup", read_command, run.setup),
	KEY("teardown", read_command, run.teardown),
	KEY("env", read_env, run.env),
	KEY("cold", read_words, run.cold),
	KEY("measure", read_text, run.measure),
	KEY("checksum", read_checksum, run.checksum),
	KEY("timeout_s", read_seconds, run.timeout_s),
	KEY("setup_timeout_s", read_seconds, run.setup_timeout_s),
	KEY("memory_limit", read_size, run.memory_limit_bytes),
	KEY("repeat", read_count, repeat),
	KEY("warmup", read_count, warmup),
	KEY("expect", read_expect, expect),
	KEY("budget", read_budgets, budgets),
};

static const struct key origin_keys[] = {
	KEY("root", read_root, root),
	KEY("mirror", read_root, mirror),
	KEY("offline", read_flag, offline),
	KEY("tls", read_flag, tls),
	KEY("latency_ms", read_origin_number, origin_options),
	KEY("jitter_ms", read_origin_number, origin_options),
	KEY("connect_ms", read_origin_number, origin_options),
	KEY("bandwidth_mbit", read_origin_number, origin_options),
	KEY("connection_mbit", read_origin_number, origin_options),
	KEY("seed", read_origin_number, origin_options),
	KEY("faults", read_faults, origin_options),
};

/* These are read when the suite is loaded or its variants are listed, or by read_origin. */
static const char *const other_case_keys[] = { "name", "description", "params", "origin" };

int settings_check_case_keys(const struct suite *suite, const cJSON *node, struct error *err)
{
	const char *names[ARRAY_LENGTH(case_keys) + ARRAY_LENGTH(other_case_keys) + 3] = {
		skip_key.name, data_key.name
	};
	size_t count = 2;
	for (size_t i = 0; i < ARRAY_LENGTH(case_keys); i++)
		names[count++] = case_keys[i].name;
	for (size_t i = 0; i < ARRAY_LENGTH(other_case_keys); i++)
		names[count++] = other_case_keys[i];
	return suite_check_keys(suite, node, "a case", names, err);
}

static int read_expanded(struct key_reader *reader, const struct key *key, const cJSON *source,
			 const cJSON *value)
{
	reader->source = source;
	if (!value || cJSON_IsNull(value))
		return 0;
	return key->read(reader, value, (char *)reader->settings + key->offset);
}

static int read_key(struct key_reader *reader, const struct key *key, const cJSON *source)
{
	if (!source)
		return 0;
	scoped_json cJSON *value = expand(reader->variant, source, &reader->places, reader->err);
	return value ? read_expanded(reader, key, source, value) : -1;
}

/* NULL unless the command line sets it: by an option, or for a mirror by a parameter of its name.
 */
static cJSON *given_value(const struct key_reader *reader, const struct key *key)
{
	const cJSON *param = json_get(reader->variant->values, key->name);
	const char *text = strlist_get(reader->given, key->name);
	if (param && key->read == read_origin_number && strlist_get(reader->given, "mirror"))
		return cJSON_Duplicate(param, true);
	if (!text)
		return NULL;
	return (key->read == read_root ? NULL : cJSON_Parse(text)) ?: cJSON_CreateString(text);
}

static void set_member(cJSON *object, const char *name, cJSON *value)
{
	cJSON_DeleteItemFromObjectCaseSensitive(object, name);
	cJSON_AddItemToObject(object, name, value);
}

static int read_origin(struct key_reader *reader, const cJSON *source)
{
	const struct variant *variant = reader->variant;
	const char *names[ARRAY_LENGTH(origin_keys) + 1] = { 0 };
	scoped_json cJSON *expanded = source ? expand(variant, source, &reader->places, reader->err)
					     : cJSON_CreateObject();
	if (!expanded)
		return -1;
	if (!source || cJSON_IsString(source))
		source = expanded;
	for (size_t i = 0; i < ARRAY_LENGTH(origin_keys); i++)
		names[i] = origin_keys[i].name;
	if (suite_check_keys(variant->suite, source, "'origin'", names, reader->err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LENGTH(origin_keys); i++) {
		cJSON *given = given_value(reader, &origin_keys[i]);
		if (given)
			set_member(expanded, names[i], given);
		if (read_expanded(reader, &origin_keys[i], given ?: json_get(source, names[i]),
				  json_get(expanded, names[i])) < 0)
			return -1;
	}
	if (reader->settings->mirror) /* So that a stored run says where it is. */
		set_member(expanded, "mirror", cJSON_CreateString(reader->settings->mirror));
	reader->settings->origin = json_print(expanded);
	return 0;
}

static int check_mirror(const struct key_reader *reader, bool uses_origin)
{
	const struct case_settings *settings = reader->settings;
	const char *name = suite_case_name(reader->variant->node);
	if (settings->mirror && uses_origin)
		return error_input(
			reader->err,
			"case '%s' reads from {origin}, which needs no mirror; a mirror is for cases with real URLs",
			name);
	if (!settings->mirror && (settings->offline || (reader->given->count && !uses_origin)))
		return error_input(
			reader->err,
			"case '%s' has no mirror to %s; add --mirror DIR, or 'mirror' to the suite's 'origin'",
			name, settings->offline ? "run offline from" : "slow down");
	return 0;
}

/* Both are checked in any case, and kept only if the case's placeholders need them. */
static int read_origin_and_data(struct key_reader *reader)
{
	const struct variant *variant = reader->variant;
	struct case_settings *settings = reader->settings;
	bool serves = reader->places.used_origin, has_files = serves || reader->places.used_data;
	if (read_origin(reader, suite_setting(variant->suite, variant->node, "origin")) < 0 ||
	    read_key(reader, &data_key, suite_setting(variant->suite, variant->node, "data")) < 0)
		return -1;
	if (check_mirror(reader, serves) < 0)
		return -1;
	if (has_files && !settings->data && !settings->root)
		return suite_error(
			variant->suite, json_get(variant->node, "command"), reader->err,
			"{origin} and {data} need the suite's 'data', or a 'root' in its 'origin'");
	if (!has_files || settings->root)
		free(take(settings->data));
	if (!has_files)
		free(take(settings->root));
	if (!serves && !settings->mirror) {
		free(take(settings->origin));
		settings->link_mbit = NAN;
	}
	return 0;
}

int settings_read(const struct variant *variant, struct places places, const struct strlist *given,
		  struct case_settings *settings, struct error *err)
{
	struct key_reader reader = { .variant = variant,
				     .given = given,
				     .places = places,
				     .settings = settings,
				     .err = err };
	*settings = (struct case_settings){ .repeat = 1, .link_mbit = NAN };
	if (read_key(&reader, &skip_key, json_get(variant->node, "skip")) < 0)
		return -1;
	if (settings->skip)
		return 0;
	for (size_t i = 0; i < ARRAY_LENGTH(case_keys); i++)
		if (read_key(&reader, &case_keys[i], json_get(variant->node, case_keys[i].name)) <
		    0)
			return -1;
	if (!settings->run.command.count)
		return suite_error(variant->suite, json_get(variant->node, "command"), err,
				   "'command' is empty once its placeholders are filled in");
	return read_origin_and_data(&reader);
}

void settings_free(struct case_settings *settings)
{
	planned_run_free(&settings->run);
	strlist_free(&settings->checksum_command);
	strlist_free(&settings->budgets);
	strlist_free(&settings->origin_options);
	free(settings->skip);
	free(settings->data);
	free(settings->root);
	free(settings->mirror);
	free(settings->origin);
	*settings = (struct case_settings){ 0 };
}
