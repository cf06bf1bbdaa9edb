#include "batch/session.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/messages.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "batch/machine.h"
#include "batch/resume.h"
#include "db/load.h"
#include "insight/diagnose.h"

void session_free(struct session *session)
{
	batch_free(&session->batch);
	progress_free(&session->progress);
	result_free(&session->unstored);
}

/* A verdict rests on time_spent, which is known only once the run has ended. */
static void list_findings(struct result *block, struct strlist *findings)
{
	diagnose_result(block);
	array_each(finding, &block->findings)
		if (finding_kind(finding) != FINDING_VERDICT)
			strlist_adopt(findings, finding_text(finding));
}

int session_begin(struct session *session, const char *kind, const char *label,
		  const struct plan *plan, int64_t resumed_id, struct error *err)
{
	struct runner_options *runner = &session->testbed->runner;
	struct batch *batch = &session->batch;
	session->progress = (struct progress){ .total = plan ? plan->steps.count : 1,
					       .capture = runner->capture,
					       .plain = runner->show_output };
	runner->on_tick = progress_tick;
	runner->list_findings = list_findings;
	runner->user = &session->progress;
	runner_catch_interrupts();
	if (resumed_id != UNKNOWN)
		return db_claim_batch(session->db, resumed_id, err) < 0
			       ? -1
			       : db_load_batch(session->db, resumed_id, batch, err);
	machine_start_batch(batch, kind, label);
	scoped_free char *json = plan ? plan_to_json(plan) : NULL;
	batch->plan = batch_keep(batch, json);
	batch->planned_runs = (int64_t)session->progress.total;
	return db_add_batch(session->db, batch, err);
}

static void stamp(struct session *session, const struct case_settings *settings,
		  struct result *result)
{
	testbed_describe(session->testbed, settings, result);
	result->batch_id = session->batch.batch_id;
	result->batch_kind = result_keep(result, session->batch.kind);
	result->cores = session->batch.cores;
	result->started_at = result_keep(result, clock_format_date(clock_date_ns()).text);
	if (session->link_mbit > 0)
		result->link_mbit = session->link_mbit;
	progress_begin_run(&session->progress, result);
}

static int store_outcome(struct session *session, struct result *result, struct error *err)
{
	session->has_gap |= result->status == STATUS_INTERRUPTED && result->repeat != 0;
	bool good_warm_up = result->repeat == 0 && result_is_acceptable(result);
	int outcome = good_warm_up ? db_discard_run(session->db, result->run_id, err)
				   : db_store_result(session->db, result, err);
	progress_end_run(&session->progress, result); /* Whatever a log reports is in the file. */
	if (outcome == 0)
		return 0;
	session->unstored = *result;
	session->has_unstored = true;
	result_init(result);
	return -1;
}

/* An exact 0 is seldom what the user expected, so say where traffic may have gone. */
static void remark_on_uncounted(const struct session *session, struct result *result)
{
	int64_t internal = 0;
	if (result->figures.requests != 0)
		return;
	array_each(connection, &result->ledger.connections)
		internal += connection->internal;
	if (internal)
		result_add_remark(
			result, REMARK_UNCOUNTED,
			"%s connection%s had both ends inside the case; to count requests to your own server, start it outside netbench or in the suite's 'setup'",
			format_count(internal).text, plural(internal));
	else if (session->testbed->is_narrowed && !result->ledger.connections.count)
		result_add_remark(result, REMARK_UNCOUNTED,
				  "no packet matched --filter and --interface");
	else if (result->left_running)
		result_add_remark(
			result, REMARK_UNCOUNTED,
			"the command ended before its child processes, which netbench then stopped; make it wait for them");
}

static int run_and_store(struct session *session, const struct case_settings *settings,
			 struct result *result, struct error *err)
{
	struct error run_err;
	stamp(session, settings, result);
	if (db_store_result(session->db, result, err) < 0)
		return -1;
	int outcome = runner_run(&session->testbed->runner, &settings->run, result, &run_err);
	testbed_finish_mirror(session->testbed, settings, result);
	testbed_stop_origin(session->testbed);
	remark_on_uncounted(session, result);
	diagnose_result(result);
	if (store_outcome(session, result, err) < 0)
		return -1;
	if (outcome < 0)
		*err = run_err;
	return outcome;
}

int session_run(struct session *session, const struct case_settings *settings,
		struct result *result, struct error *err)
{
	messages_start_queue();
	int outcome = run_and_store(session, settings, result, err);
	messages_end_queue(runner_was_interrupted);
	return outcome;
}

/* `run_id` is that of an interrupted attempt to replace, or UNKNOWN. */
static int run_step(struct session *session, const struct plan *plan, struct step step,
		    int64_t run_id, struct error *err)
{
	const struct variant *variant = &plan->variants.items[step.variant];
	scoped_settings struct case_settings settings = { 0 };
	scoped_result struct result result;
	struct error obstacle;
	result_init(&result);
	variant_identify(variant, &result);
	result.repeat = step.repeat;
	result.run_id = run_id;
	bool prepared = testbed_prepare(session->testbed, plan, variant, &settings, &obstacle) == 0;
	if (!prepared || (!settings.skip && testbed_expect_checksum(session->testbed, &settings,
								    &result, &obstacle) < 0))
		result_set_status(&result,
				  runner_was_interrupted() ? STATUS_INTERRUPTED : STATUS_FAILED,
				  "%s", obstacle.message);
	else if (settings.skip)
		result_set_status(&result, STATUS_SKIPPED, "%s", settings.skip);
	else
		return run_and_store(session, &settings, &result, err);
	stamp(session, &settings, &result);
	testbed_stop_origin(session->testbed);
	if (!prepared && !runner_was_interrupted() && obstacle.status == EXIT_CANNOT)
		session->obstacle = obstacle;
	return store_outcome(session, &result, err);
}

static int warm_up(struct session *session, const struct plan *plan, uint32_t variant,
		   struct error *err)
{
	scoped_settings struct case_settings settings = { 0 };
	if (plan_settings(plan, &plan->variants.items[variant], (struct places){ 0 }, &settings,
			  err) < 0)
		return -1;
	for (int64_t i = 0; i < settings.warmup && !runner_was_interrupted(); i++)
		if (run_step(session, plan, (struct step){ variant, 0 }, UNKNOWN, err) < 0)
			return -1;
	return 0;
}

static int run_steps(struct session *session, const struct plan *plan, const int64_t *earlier,
		     struct error *err)
{
	scoped_free bool *warm = xcalloc(plan->variants.count, sizeof *warm);
	for (size_t i = 0; i < plan->steps.count; i++)
		session->progress.done += earlier[i] == STEP_FINISHED;
	session->progress.done_before = session->progress.done;
	if (session->progress.done)
		warn_user("b%" PRId64 " already has %zu of its %zu runs%s", session->batch.batch_id,
			  session->progress.done, plan->steps.count,
			  session->progress.done == plan->steps.count ? "; nothing was run" : "");
	progress_study_plan(&session->progress, plan);
	for (size_t i = 0; i < plan->steps.count; i++) {
		struct step step = plan->steps.items[i];
		if (earlier[i] == STEP_FINISHED)
			continue;
		if (!warm[step.variant] && warm_up(session, plan, step.variant, err) < 0)
			return -1;
		warm[step.variant] = true;
		if (runner_was_interrupted())
			return 0;
		if (run_step(session, plan, step, earlier[i], err) < 0)
			return -1;
	}
	return 0;
}

static int run_plan(struct session *session, const struct plan *plan, struct error *err)
{
	scoped_selection struct selection runs = { 0 };
	int64_t batch_id = session->batch.batch_id;
	scoped_free int64_t *earlier = resume_match_steps(session->db, batch_id, plan, err);
	int outcome = earlier ? run_steps(session, plan, earlier, err) : -1;
	progress_clear();
	if (outcome < 0 || runner_was_interrupted())
		return outcome;
	if (db_select_batch(session->db, batch_id, &runs, err) < 0 ||
	    diagnose_batch(session->db, &runs, err) < 0)
		return -1;
	if (!session->has_gap && db_finish_batch(session->db, batch_id, err) < 0)
		return -1;
	if (session->obstacle.status)
		return error_system(err, "a run could not be carried out: %s",
				    session->obstacle.message);
	return 0;
}

int session_run_plan(struct session *session, const struct plan *plan, struct error *err)
{
	messages_start_queue();
	int outcome = run_plan(session, plan, err);
	messages_end_queue(runner_was_interrupted);
	return outcome;
}
