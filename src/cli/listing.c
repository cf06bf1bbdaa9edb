#include "cli/listing.h"

#include <inttypes.h>

#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"
#include "record/params.h"
#include "report/rows.h"

static void add_value(struct strlist *values, const char *key, const cJSON *value)
{
	scoped_free char *text = json_as_text(value);
	scoped_free char *shown =
		redact_is_secret(key, text) ? xstrdup(REDACTED) : redact_text(text);
	if (!strlist_has(values, shown))
		strlist_adopt(values, take(shown));
}

/* In brackets are the named values that run only when --param asks for them. */
static void print_param(const struct suite *suite, const cJSON *node, const cJSON *params,
			const char *key)
{
	scoped_strlist struct strlist values = { 0 };
	const cJSON *declared = json_get(params, key), *named = case_named_values(suite, node, key);
	if (cJSON_IsArray(params)) {
		values_each(combination, params)
			if (json_get(combination, key))
				add_value(&values, key, json_get(combination, key));
	} else if (declared != named) {
		values_each(value, declared)
			add_value(&values, key, value);
	}
	for (const cJSON *value = named && named == declared ? named->child : NULL; value;
	     value = value->next)
		strlist_adopt(&values, xasprintf(named_value_is_default(value) ? "%s" : "[%s]",
						 value->string));
	scoped_free char *lead = xasprintf("%s%s:", node ? "    " : "  ", key);
	scoped_free char *listed = strlist_join(&values, ", ");
	print_paragraph(TONE_DIM, lead, "%s", *listed ? listed : "\"\"");
}

static void print_params(const struct suite *suite, const cJSON *node, const cJSON *params)
{
	scoped_strlist struct strlist printed = { 0 };
	values_each(object, params)
		for (const cJSON *member = object->child; member && member->string;
		     member = member->next) {
			if (!strlist_has(&printed, member->string))
				print_param(suite, node, params, member->string);
			strlist_add(&printed, member->string);
		}
}

static const char *description_of(const cJSON *node)
{
	const char *text = cJSON_GetStringValue(json_get(node, "description"));
	return text_or_empty(text);
}

void listing_print_suite(const struct suite *suite)
{
	scoped_free char *title = xasprintf("%s ", suite->name);
	print_paragraph(TONE_BOLD, title, "%s", description_of(suite->file.root));
	print_params(suite, NULL, json_get(suite->file.root, "params"));
	values_each(node, suite_cases(suite)) {
		if (!strlist_has(&suite->chosen, suite_case_name(node)))
			continue;
		scoped_free char *lead = xasprintf("  %s/%s ", suite->name, suite_case_name(node));
		print_paragraph(TONE_GOOD, lead, "%s", description_of(node));
		print_params(suite, node, json_get(node, "params"));
	}
}

static int add_step(const struct plan *plan, struct step step, const struct row_sink *sink,
		    bool json, struct error *err)
{
	const struct variant *variant = &plan->variants.items[step.variant];
	scoped_settings struct case_settings settings = { 0 };
	scoped_result struct result planned = { 0 };
	if (plan_settings(plan, variant, (struct places){ 0 }, &settings, err) < 0)
		return -1;
	variant_identify(variant, &planned);
	scoped_free char *line = settings.skip ? xasprintf("skipped: %s", settings.skip)
					       : strlist_shell_line(&settings.run.command);
	scoped_free char *params = json ? xstrdup(planned.params) : params_label(planned.params);
	scoped_free char *repeat = xasprintf("%" PRIu32, step.repeat);
	struct cell cells[] = { { planned.suite || !json ? CELL_TEXT : CELL_NULL,
				  text_or_empty(planned.suite) },
				{ CELL_TEXT, planned.case_name },
				{ CELL_TEXT, params },
				{ CELL_NUMBER, repeat },
				{ CELL_TEXT, result_keep(&planned, line) } };
	sink->row(sink->user, cells, ARRAY_LENGTH(cells));
	return 0;
}

int listing_print_plan(const struct plan *plan, bool json, struct error *err)
{
	const char *names[] = { "suite", json ? "case_name" : "case", "params", "repeat",
				"command" };
	struct row_printer printer;
	int outcome = 0;
	row_printer_start(&printer, json ? "json" : "table", stdout);
	printer.sink.header(printer.sink.user, names, ARRAY_LENGTH(names));
	for (size_t i = 0; outcome == 0 && i < plan->steps.count; i++)
		outcome = add_step(plan, plan->steps.items[i], &printer.sink, json, err);
	row_printer_finish(&printer);
	fflush(stdout);
	fprintf(stderr, "\n%s run%s planned; nothing was run.\n",
		format_count((int64_t)plan->steps.count).text, plural((int64_t)plan->steps.count));
	return outcome;
}
