#include "run/runner.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/units.h"
#include "run/cold.h"
#include "run/environment.h"
#include "run/explain.h"
#include "run/measure.h"

#define TEARDOWN_AFTER_INTERRUPT_NS (5 * NS_PER_S)

/* Setup or teardown. They run outside the case's cgroup and capture, so nothing of theirs counts.
 */
struct setup_step {
	struct job job;
	char *failure; /* NULL if it went well. */
	char *stdout_tail, *stderr_tail;
};

static void setup_step_free(struct setup_step *step)
{
	job_end(&step->job, true);
	free(step->failure);
	free(step->stdout_tail);
	free(step->stderr_tail);
}

/* What it leaves running stays until setup_step_free: setup may start a server for the case. */
static int run_setup_step(struct setup_step *step, struct job_context *context,
			  const struct planned_run *run, const struct strlist *command,
			  struct error *err)
{
	struct job *job = &step->job;
	scoped_strlist struct strlist environment = { 0 };
	if (!command->count)
		return 0;
	environment_for_setup(run, context->options->workspace, &environment);
	if (job_start(job, context, command, &environment, SETUP_STDOUT, -1, err) < 0)
		return -1;
	guard_release(&job->guard);
	double timeout_s = run->setup_timeout_s > 0 ? run->setup_timeout_s : run->timeout_s;
	int64_t deadline_ns = job_deadline_ns(timeout_s);
	int64_t patience_ns = command == &run->teardown ? TEARDOWN_AFTER_INTERRUPT_NS : 0;
	while (!job_has_exited(job) && clock_now_ns() < deadline_ns) {
		job_turn(job, deadline_ns, -1);
		if (runner_was_interrupted())
			deadline_ns = MIN(deadline_ns, clock_now_ns() + patience_ns);
	}
	bool exited = job->guard.report.exit_ns;
	if (!exited)
		job_end(job, true);
	step->stdout_tail = job_take_tail(context, SETUP_STDOUT);
	step->stderr_tail = job_take_tail(context, SETUP_STDERR);
	if (exited)
		step->failure =
			explain_exit(&job->guard.report, command->items[0], "", step->stderr_tail);
	else if (runner_was_interrupted() || job->guard.lost)
		step->failure = xstrdup("it was interrupted");
	else
		step->failure = xasprintf("timed out after %s", format_seconds(timeout_s).text);
	return 0;
}

static bool is_ready(const struct setup_step *setup, const struct planned_run *run,
		     struct result *result)
{
	if (runner_was_interrupted())
		result_set_status(result, STATUS_INTERRUPTED,
				  "interrupted before the command began");
	if (setup->failure) {
		result_set_status(result, STATUS_FAILED, "setup failed: %s", setup->failure);
		result->stdout_tail = result_keep(result, setup->stdout_tail);
		result->stderr_tail = result_keep(result, setup->stderr_tail);
	}
	array_each(path, &run->cold)
		if (result->status == STATUS_RUNNING && cold_drop(*path) < 0)
			result_set_status(result, STATUS_FAILED,
					  "cannot drop %s from the page cache: %m", *path);
	return result->status == STATUS_RUNNING;
}

static int run_steps(struct job_context *context, const struct planned_run *run,
		     struct result *result, struct error *err)
{
	__attribute__((cleanup(setup_step_free))) struct setup_step setup = { 0 }, teardown = { 0 };
	if (run_setup_step(&setup, context, run, &run->setup, err) < 0)
		return -1;
	int status = is_ready(&setup, run, result) ? measure_command(context, run, result, err) : 0;
	if (result->requests_exact == 0 && workspace_is_full(context->options->workspace))
		result_add_remark(
			result, REMARK_NO_ROOM,
			"the temporary folder %s is full; free some space there, or set TMPDIR to another folder",
			temporary_folder());

	struct error later;
	if (run_setup_step(&teardown, context, run, &run->teardown, status < 0 ? &later : err) < 0)
		return -1;
	if (teardown.failure) /* The measurement stands. */
		result_add_remark(result, REMARK_TEARDOWN, "teardown failed: %s", teardown.failure);
	return status;
}

int runner_run(const struct runner_options *options, const struct planned_run *run,
	       struct result *result, struct error *err)
{
	struct job_context context = { .options = options };
	for (int i = 0; i < OUTPUT_COUNT; i++)
		context.outputs[i] = OUTPUT_CLOSED;
	result->measure = result_keep(result, run->measure);
	int status = run->command.count ? run_steps(&context, run, result, err)
					: error_input(err, "the case's command is empty");
	for (int i = 0; i < OUTPUT_COUNT; i++)
		output_close(&context.outputs[i]);

	struct error later;
	if (workspace_empty_scratch(options->workspace, status < 0 ? &later : err) < 0)
		status = -1;
	if (status < 0)
		result_set_status(result, STATUS_FAILED, "netbench: %s", err->message);
	return status;
}
