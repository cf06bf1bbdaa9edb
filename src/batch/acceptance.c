#include "batch/acceptance.h"

#include <string.h>

#include "base/text.h"
#include "db/amend.h"
#include "db/load.h"
#include "insight/budget_check.h"

struct watched { /* A variant that has budgets. */
	ARRAY(struct budget_check) checks;
};

struct acceptance {
	ARRAY(struct watched) watched;
	struct map places; /* From a variant's identity to its place in `watched`, plus 1. */
	bool passes;
};

/* A figure has a name and a heading, and its last budget counts under either. */
static struct budget_check *check_of(struct watched *watched, const char *figure)
{
	array_each(check, &watched->checks)
		if (text_equal(check->budget.figure.name, figure))
			return check;
	return array_push(&watched->checks);
}

static int watch(struct acceptance *acceptance, const struct variant *variant,
		 const struct strlist *budgets, struct error *err)
{
	scoped_result struct result planned = { 0 };
	if (!budgets->count)
		return 0;
	variant_identify(variant, &planned);
	struct watched *watched = array_push(&acceptance->watched);
	scoped_free char *identity = result_identity(&planned);
	map_put(&acceptance->places, identity, strlen(identity))->value =
		(void *)acceptance->watched.count;
	array_each(word, budgets) {
		struct budget budget;
		if (budget_parse(*word, &budget, err) < 0)
			return -1;
		check_of(watched, budget.figure.name)->budget = budget;
	}
	return 0;
}

static int watch_plan(struct acceptance *acceptance, const struct plan *plan, struct error *err)
{
	array_each(variant, &plan->variants) {
		scoped_settings struct case_settings settings = { 0 };
		if (plan_settings(plan, variant, (struct places){ 0 }, &settings, err) < 0 ||
		    watch(acceptance, variant, &settings.budgets, err) < 0)
			return -1;
	}
	/* What a suite itself skips has no budgets. If that is all there is, --budget must not
	 * pass. */
	if (acceptance->watched.count || !plan->variants.count)
		return 0;
	return watch(acceptance, plan->variants.items, &plan->options.budgets, err);
}

static int check_run(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct acceptance *acceptance = user;
	scoped_free char *identity = result_identity(result);
	size_t place = (size_t)map_get(&acceptance->places, identity, strlen(identity));
	/* An interrupted warm-up is left over from before a resume. */
	acceptance->passes &= result_is_acceptable(result) ||
			      (result->repeat == 0 && result->status == STATUS_INTERRUPTED);
	if (place && acceptance->watched.items)
		array_each(check, &acceptance->watched.items[place - 1].checks)
			budget_check_add(check, result);
	return 0;
}

/* A broken budget is stored with the run that broke it most. */
static int settle(struct acceptance *acceptance, struct db *db, struct budget_check *check,
		  struct error *err)
{
	int64_t run_id;
	scoped_free char *how = budget_check_finish(check, &run_id);
	if (!how)
		return 0;
	acceptance->passes = false;
	scoped_free char *name = xasprintf(REMARK_BUDGET "%s", check->budget.figure.name);
	scoped_free char *remark = xasprintf("budget broken: %s", how);
	return db_add_info(db, run_id, &(struct info){ name, remark }, err);
}

int acceptance_check(struct db *db, const struct selection *runs, const struct plan *plan,
		     struct error *err)
{
	struct acceptance acceptance = { .passes = true };
	int outcome = watch_plan(&acceptance, plan, err);
	if (outcome == 0)
		outcome = db_each_result(db, runs, WITHOUT_LEDGER, check_run, &acceptance, err);
	if (outcome == 0 && acceptance.watched.count) /* A resumed batch is judged anew. */
		outcome = db_remove_info(db, runs->batch_id, REMARK_BUDGET, err);
	array_each(watched, &acceptance.watched) {
		array_each(check, &watched->checks)
			if (settle(&acceptance, db, check, err) < 0)
				outcome = -1;
		array_free(&watched->checks);
	}
	array_free(&acceptance.watched);
	map_free(&acceptance.places);
	if (outcome < 0)
		return -1;
	return acceptance.passes ? EXIT_OK : EXIT_TROUBLE;
}
