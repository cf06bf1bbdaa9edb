#include "batch/resume.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/text.h"
#include "db/load.h"

struct batch_search {
	const char *kind, *label, *machine;
	const struct plan *plan;
	int64_t found;
};

static int consider_batch(void *user, const struct batch *batch, struct error *err)
{
	(void)err;
	struct batch_search *search = user;
	if (batch->plan && text_equal(batch->kind, search->kind) &&
	    (!search->label || text_equal(batch->label, search->label)) &&
	    (search->plan ? plan_is_stored_as(search->plan, batch->plan)
			  : !batch->finished_at && text_equal(batch->machine, search->machine)))
		search->found = batch->batch_id;
	return 0;
}

int resume_find_batch(struct db *db, const char *kind, const char *label, const struct plan *plan,
		      int64_t *batch_id, struct error *err)
{

	struct utsname system = { 0 };
	uname(&system);
	struct batch_search search = { kind, label, system.nodename, plan, UNKNOWN };
	int outcome = db_each_batch(db, consider_batch, &search, err);
	*batch_id = search.found;
	return outcome;
}

void resume_peek_conditions(const char *path, const char *kind, const char *label,
			    struct strlist *conditions)
{
	struct error ignored;
	scoped_batch struct batch batch = { 0 };
	scoped_db struct db *db = db_open(path, DB_READ, &ignored);
	scoped_strlist struct strlist stored = { 0 };
	int64_t batch_id = UNKNOWN;
	if (db && resume_find_batch(db, kind, label, NULL, &batch_id, &ignored) == 0 &&
	    batch_id != UNKNOWN && db_load_batch(db, batch_id, &batch, &ignored) == 0)
		plan_stored_conditions(batch.plan, &stored);
	array_each(word, &stored)
		if (!strstr(*word, REDACTED))
			strlist_add(conditions, *word);
}

int resume_check_conditions(struct db *db, int64_t batch_id, const struct strlist *conditions,
			    struct error *err)
{
	scoped_batch struct batch batch = { 0 };
	scoped_strlist struct strlist stored = { 0 }, given = { 0 };
	if (db_load_batch(db, batch_id, &batch, err) < 0)
		return -1;
	if (!plan_stored_conditions(batch.plan, &stored)) {
		warn_user(
			"an older netbench started b%" PRId64
			", and did not store options such as --stacks and --filter; its remaining runs get only those that you give now",
			batch_id);
		return 0;
	}
	redact_words(conditions, &given);
	if (strlist_equal(&given, &stored))
		return 0;
	scoped_free char *before = strlist_shell_line(&stored), *now = strlist_shell_line(&given);
	return error_input(
		err,
		"b%" PRId64
		" was measured with %s, so its runs cannot be compared with runs made with %s; resume it with its own options, or name a suite or case to start a new batch",
		batch_id, *before ? before : "the default options",
		*now ? now : "the default options");
}

static int note_source(void *user, const struct result *result, struct error *err)
{
	(void)err;
	enum batch_source *source = user;
	if (result->attribution)
		*source = text_equal(result->attribution, "probe") ? BATCH_USED_PROBE
								   : BATCH_USED_PACKETS;
	return 0;
}

int resume_find_source(struct db *db, int64_t batch_id, enum batch_source *source,
		       struct error *err)
{
	scoped_selection struct selection runs = { 0 };
	*source = BATCH_HAS_NO_LEDGER;
	if (db_select_batch(db, batch_id, &runs, err) < 0)
		return -1;
	return db_each_result(db, &runs, WITHOUT_LEDGER, note_source, source, err);
}

int resume_load_plan(struct db *db, int64_t batch_id, const struct strlist *params,
		     struct plan *plan, struct error *err)
{
	scoped_batch struct batch batch = { 0 };
	if (db_load_batch(db, batch_id, &batch, err) < 0 ||
	    plan_from_json(plan, batch.plan, params, err) < 0)
		return -1;
	if (batch.folder && chdir(batch.folder) < 0)
		warn_user("b%" PRId64 " ran in %s (%m); using the current folder", batch_id,
			  batch.folder);
	return 0;
}

struct matcher {
	struct map steps; /* From a run's identity to its step, plus 1. */
	int64_t *states;
};

static int match_run(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct matcher *matcher = user;
	scoped_free char *identity = result_repeat_identity(result);
	size_t place = (size_t)map_get(&matcher->steps, identity, strlen(identity));
	if (place)
		matcher->states[place - 1] =
			result->status <= STATUS_INTERRUPTED ? result->run_id : STEP_FINISHED;
	return 0;
}

int64_t *resume_match_steps(struct db *db, int64_t batch_id, const struct plan *plan,
			    struct error *err)
{
	scoped_selection struct selection runs = { 0 };
	scoped_free int64_t *states = xcalloc(plan->steps.count, sizeof *states);
	for (size_t i = 0; i < plan->steps.count; i++)
		states[i] = UNKNOWN;
	if (db_select_batch(db, batch_id, &runs, err) < 0)
		return NULL;
	if (!runs.run_ids.count)
		return take(states);

	struct matcher matcher = { .states = states };
	for (size_t i = 0; i < plan->steps.count; i++) {
		struct step step = plan->steps.items[i];
		scoped_result struct result planned = { .repeat = step.repeat };
		variant_identify(&plan->variants.items[step.variant], &planned);
		scoped_free char *identity = result_repeat_identity(&planned);
		map_put(&matcher.steps, identity, strlen(identity))->value = (void *)(i + 1);
	}
	int outcome = db_each_result(db, &runs, WITHOUT_LEDGER, match_run, &matcher, err);
	map_free(&matcher.steps);
	return outcome < 0 ? NULL : take(states);
}

int resume_drop_finished(struct db *db, int64_t batch_id, struct plan *plan, struct error *err)
{
	scoped_free int64_t *states = resume_match_steps(db, batch_id, plan, err);
	size_t kept = 0;
	if (!states)
		return -1;
	for (size_t i = 0; i < plan->steps.count; i++)
		if (states[i] != STEP_FINISHED)
			plan->steps.items[kept++] = plan->steps.items[i];
	plan->steps.count = kept;
	return 0;
}
