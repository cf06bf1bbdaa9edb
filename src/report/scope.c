#include "report/scope.h"

#include "base/json.h"

const char *scope_selector(const struct scope *scope, int64_t run_id)
{
	return map_get(&scope->chosen_by, &run_id, sizeof run_id);
}

static int add_selector(struct scope *scope, char *selector, struct error *err)
{
	scoped_selection struct selection selection = { 0 };
	if (db_select(scope->db, selector, &selection, err) < 0)
		return -1;
	array_each(run_id, &selection.run_ids) {
		struct map_entry *entry = map_put(&scope->chosen_by, run_id, sizeof *run_id);
		if (selection.is_one_run)
			*array_push(&scope->named.run_ids) = *run_id;
		if (entry->value)
			continue;
		entry->value = selector;
		*array_push(&scope->selection.run_ids) = *run_id;
	}
	return 0;
}

static bool mixes_selectors(const struct scope *scope)
{
	array_each(group, &scope->summary.groups)
		array_each(sample, &group->samples)
			if (scope_selector(scope, sample->run_id) !=
			    scope_selector(scope, group->samples.items[0].run_id))
				return true;
	return false;
}

static int add_with_selector(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct scope *scope = user;
	struct result tagged = *result;
	scoped_json cJSON *params = cJSON_Parse(result->params);
	cJSON_AddStringToObject(params, SCOPE_SELECTOR, scope_selector(scope, result->run_id));
	scoped_free char *text = json_print(params);
	tagged.params = text;
	summary_add(&scope->summary, &tagged);
	return 0;
}

int scope_load(struct scope *scope, struct db *db, const struct strlist *selectors,
	       struct error *err)
{
	static char last_batch[] = "";
	*scope = (struct scope){ .db = db, .selectors = selectors };
	if (!selectors->count && add_selector(scope, last_batch, err) < 0)
		return -1;
	array_each(selector, selectors)
		if (add_selector(scope, *selector, err) < 0)
			return -1;
	if (summary_load(&scope->summary, db, &scope->selection, err) < 0)
		return -1;
	if (!mixes_selectors(scope))
		return 0;
	summary_free(&scope->summary);
	scope->summary = (struct summary){ 0 };
	return db_each_result(db, &scope->selection, FIGURES_ONLY, add_with_selector, scope, err);
}

void scope_free(struct scope *scope)
{
	selection_free(&scope->selection);
	selection_free(&scope->named);
	map_free(&scope->chosen_by);
	summary_free(&scope->summary);
}
