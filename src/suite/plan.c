#include "suite/plan.h"

#include <ctype.h>

#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"
#include "record/budget.h"
#include "record/params.h"
#include "suite/choice.h"
#include "suite/source.h"
#include "suite/target.h"

int plan_settings(const struct plan *plan, const struct variant *variant, struct places places,
		  struct case_settings *settings, struct error *err)
{
	const struct plan_options *options = &plan->options;
	if (settings_read(variant, places, &options->origin, settings, err) < 0)
		return -1;
	if (settings->skip)
		return 0;
	if (options->repeat != UNKNOWN)
		settings->repeat = options->repeat;
	if (options->warmup != UNKNOWN)
		settings->warmup = options->warmup;
	if (options->memory_limit_bytes != UNKNOWN)
		settings->run.memory_limit_bytes = options->memory_limit_bytes;
	if (!isnan(options->timeout_s))
		settings->run.timeout_s = options->timeout_s;
	if (options->measure) {
		free(settings->run.measure);
		settings->run.measure = *options->measure ? xstrdup(options->measure) : NULL;
	}
	strlist_set_all(&settings->budgets, &options->budgets);
	/* A command after "--" has no placeholders, so this is how its parameters reach it. */
	for (const cJSON *value = variant->values->child; value && !variant->suite->name;
	     value = value->next) {
		scoped_free char *name = xasprintf("NETBENCH_PARAM_%s", value->string);
		scoped_free char *text = json_as_text(value);
		for (char *c = name; *c; c++)
			*c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
		strlist_set(&settings->run.env, name, text);
	}
	return 0;
}

static void offer_param_names(struct suggestion *near, const cJSON *params)
{
	values_each(object, params)
		for (const cJSON *member = object->child; member && member->string;
		     member = member->next)
			suggestion_offer(near, member->string);
}

static int check_override_is_used(const struct plan *plan, const char *key, struct error *err)
{
	struct suggestion near = { .word = key };
	array_each(suite, &plan->suites)
		values_each(node, suite_cases(*suite)) {
			if (!strlist_has(&(*suite)->chosen, suite_case_name(node)))
				continue;
			if (case_uses_param(*suite, node, key))
				return 0;
			offer_param_names(&near, json_get(node, "params"));
			offer_param_names(&near, json_get((*suite)->file.root, "params"));
		}
	return error_input(err, "none of the selected cases has a parameter '%s'; %s", key,
			   suggestion_hint(&near, "", "'netbench list TARGET' shows them").text);
}

static int make_variants(struct plan *plan, struct error *err)
{
	scoped_json cJSON *overrides = overrides_parse(&plan->options.params, err);
	if (!overrides)
		return -1;
	for (const cJSON *given = overrides->child; given; given = given->next)
		if (check_override_is_used(plan, given->string, err) < 0)
			return -1;
	scoped_json cJSON *offered = choice_offered(&plan->suites, overrides);
	plan->overrides = cJSON_CreateArray();
	array_each(suite, &plan->suites)
		values_each(node, suite_cases(*suite)) {
			if (!strlist_has(&(*suite)->chosen, suite_case_name(node)))
				continue;
			cJSON *share = choice_for_case(*suite, node, overrides, offered);
			if (!share) {
				plan->left_out++;
				continue;
			}
			cJSON_AddItemToArray(plan->overrides, share);
			if (variants_add(&plan->variants, *suite, node, share, err) < 0)
				return -1;
		}
	if (plan->left_out && !plan->variants.count)
		return error_input(
			err,
			"none of the selected cases has all the values that --param gives; 'netbench list TARGET' shows their values");
	return 0;
}

static int parse_shard(const char *text, int64_t *index, int64_t *count, struct error *err)
{
	scoped_strlist struct strlist parts = { 0 };
	strlist_split(&parts, text ? text : "1/1", '/');
	if (parts.count == 2 && parse_integer(parts.items[0], index) &&
	    parse_integer(parts.items[1], count) && *index >= 1 && *index <= *count)
		return 0;
	return error_input(err, "--shard takes I/N with I from 1 to N, such as 2/3, not '%s'",
			   text);
}

static int by_repeat_then_variant(const void *a, const void *b)
{
	const struct step *left = a, *right = b;
	if (left->repeat != right->repeat)
		return left->repeat < right->repeat ? -1 : 1;
	return (left->variant > right->variant) - (left->variant < right->variant);
}

/* Shards are dealt a variant's repeats in turn, so that no variant is tied to one machine. */
static int make_steps(struct plan *plan, struct error *err)
{
	int64_t shard, shards, dealt = 0;
	struct budget budget;
	if (parse_shard(plan->options.shard, &shard, &shards, err) < 0)
		return -1;
	array_each(word, &plan->options.budgets)
		if (budget_parse(*word, &budget, err) < 0)
			return -1;
	for (uint32_t i = 0; i < plan->variants.count; i++) {
		scoped_settings struct case_settings settings = { 0 };
		if (plan_settings(plan, &plan->variants.items[i], (struct places){ 0 }, &settings,
				  err) < 0)
			return -1;
		if (settings.repeat > MOST_RUNS - dealt || settings.warmup > MOST_RUNS)
			return error_input(
				err, "the plan has more than %s runs; use fewer repeats or values",
				format_count(MOST_RUNS).text);
		for (uint32_t repeat = 1; repeat <= settings.repeat; repeat++)
			if (dealt++ % shards == shard - 1)
				*array_push(&plan->steps) = (struct step){ i, repeat };
	}
	array_sort(&plan->steps, by_repeat_then_variant);
	return 0;
}

/* Past an interpreter's own options, but not past one that gives it code or a module. */
static char *const *skip_options(char *const *word, const char *code_letters)
{
	for (; *word && **word == '-'; word++) {
		if ((*word)[1] != '-' && strpbrk(*word, code_letters))
			break;
		if (word[1] &&
		    (text_equal(*word, "-W") || text_equal(*word, "-X") || text_equal(*word, "-o")))
			word++;
	}
	return word;
}

/* "read.py" for `python3 -u read.py`, "pytest" for `python3 -m pytest`, else the program's name. */
static const char *default_case_name(const struct strlist *command)
{
	const char *program = basename(command->items[0]);
	bool is_node = text_equal(program, "node");
	bool interprets =
		is_node || text_starts_with(program, "python") || text_ends_with(program, "sh");
	char *const *word = skip_options(command->items + 1, is_node ? "ep" : "cm");
	if (interprets && text_equal(*word, "-m") && word[1] && *word[1])
		return word[1];
	if (interprets && *word && **word != '-' && strchr(basename(*word), '.'))
		return basename(*word);
	return *program ? program : "command";
}

int plan_make(struct plan *plan, const struct strlist *targets, const struct strlist *command,
	      const struct plan_options *options, struct error *err)
{
	if (targets->count && command->count)
		return error_input(
			err, "give either suites and cases or a command after '--', not both");
	if (options->name && !command->count)
		return error_input(
			err, "--name is for a command after '--'; to name a batch use --label");
	const char *name = options->name;
	if (command->count &&
	    !suite_of_command(&plan->suites, name && *name ? name : default_case_name(command),
			      command, err))
		return -1;
	array_each(target, targets)
		if (target_resolve(&plan->suites, *target, err) < 0)
			return -1;
	plan->options = *options;
	plan->options.params = plan->options.budgets = plan->options.conditions =
		plan->options.origin = (struct strlist){ 0 };
	strlist_add_all(&plan->options.conditions, &options->conditions);
	strlist_add_all(&plan->options.origin, &options->origin);
	strlist_add_all(&plan->options.params, &options->params);
	strlist_add_all(&plan->options.budgets, &options->budgets);
	if (make_variants(plan, err) < 0 || make_steps(plan, err) < 0)
		return -1;
	if (plan->left_out)
		warn_user("left out %s case%s without the values that --param gives",
			  format_count(plan->left_out).text, plural(plan->left_out));
	plan->source = source_describe(plan, command); /* Last, when every secret has been seen. */
	return 0;
}

char *plan_to_json(const struct plan *plan)
{
	return json_print(plan->source);
}

bool plan_is_stored_as(const struct plan *plan, const char *json)
{
	scoped_json cJSON *stored = cJSON_Parse(json);
	return stored && source_matches(plan->source, stored);
}

bool plan_stored_conditions(const char *json, struct strlist *conditions)
{
	scoped_json cJSON *stored = cJSON_Parse(json);
	return source_conditions(stored, conditions);
}

int plan_from_json(struct plan *plan, const char *json, const struct strlist *params,
		   struct error *err)
{
	if (!json || !(plan->source = cJSON_Parse(json)))
		return error_input(err,
				   "netbench did not run that batch, so it cannot run it again");
	if (source_restore(plan, params, err) < 0 || make_variants(plan, err) < 0)
		return -1;
	return make_steps(plan, err);
}

void plan_free(struct plan *plan)
{
	variant_list_free(&plan->variants);
	suite_list_free(&plan->suites);
	strlist_free(&plan->options.params);
	strlist_free(&plan->options.budgets);
	strlist_free(&plan->options.origin);
	strlist_free(&plan->options.conditions);
	cJSON_Delete(plan->overrides);
	cJSON_Delete(plan->source);
	array_free(&plan->steps);
	*plan = (struct plan){ 0 };
}

int plan_check_complete(const struct plan *plan, const struct variant *variant, struct error *err)
{
	scoped_settings struct case_settings settings = { 0 };
	for (const cJSON *value = variant->values->child; value; value = value->next)
		if (cJSON_IsString(value) && strstr(value->valuestring, REDACTED))
			return error_input(
				err,
				"the parameter '%s' was stored redacted; give it again with --param %s=VALUE",
				value->string, value->string);
	if (plan_settings(plan, variant, (struct places){ 0 }, &settings, err) < 0)
		return -1;
	const struct planned_run *run = &settings.run;
	const struct strlist *lists[] = { &run->command, &run->env, &run->setup, &run->teardown };
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		array_each(word, lists[i])
			if (strstr(*word, REDACTED))
				return error_input(
					err,
					"a secret in '%s' was not stored; type the command or suite again, or pass secrets as {env:NAME}",
					*word);
	return 0;
}

void variant_identify(const struct variant *variant, struct result *result)
{
	scoped_free char *params = variant_params(variant);
	result->suite = result_keep(result, variant->suite->name);
	result->case_name = result_keep(result, suite_case_name(variant->node));
	result->params = map_intern(&result->strings, params);
}

const struct variant *plan_find_variant(const struct plan *plan, const struct result *result,
					struct error *err)
{
	array_each(variant, &plan->variants) {
		scoped_result struct result identity = { 0 };
		variant_identify(variant, &identity);
		if (text_equal(identity.suite, result->suite) &&
		    text_equal(identity.case_name, result->case_name) &&
		    text_equal(identity.params, result->params))
			return variant;
	}
	scoped_free char *label = params_case_label(result->case_name, result->params);
	error_format(
		err, EXIT_BAD_INPUT,
		"the run was '%s'; --param can only supply the values that were stored redacted",
		label);
	return NULL;
}
