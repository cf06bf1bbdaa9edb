/* When the tracer is asked for stacks: all along under --stacks, and once at a time-out. They are
 * in the tracer's own report. */
#include <sys/param.h>

#include "base/clock.h"
#include "run/sampler.h"

#define STACKS_EVERY_NS (50 * NS_PER_MS)
#define STACKS_ALLOWANCE_NS (200 * NS_PER_MS) /* For loading symbols, which happens once. */
#define REST_PER_WORK 30
#define SOURCE_LINES_PATIENCE_NS (3 * NS_PER_S)
#define STACK_PATIENCE_NS (500 * NS_PER_MS)
#define TURN_NS (10 * NS_PER_MS)

static void *start(struct live_run *live)
{
	return live->job.watch ? live : NULL;
}

static int64_t sample(void *state)
{
	struct live_run *live = state;
	struct job *job = &live->job;
	if (!live->options->sample_stacks)
		return INT64_MAX;
	int64_t rest_ns = REST_PER_WORK * (watch_stacks_cost_ns(job->watch) - STACKS_ALLOWANCE_NS);
	int64_t affordable_ns = live->zero_ns + MAX(rest_ns, STACKS_EVERY_NS);
	if (clock_now_ns() < affordable_ns)
		return affordable_ns;
	if (live_run_is_measuring(live)) {
		watch_begin_round(job->watch, STACK_SAMPLE);
		job_list_tree(job);
		array_each(process, &job->tree)
			watch_ask_stacks(job->watch, process->pid);
	}
	return clock_now_ns() + STACKS_EVERY_NS;
}

/* A process at a time, so that one set of debug information is in memory. */
static void take_last_stacks(void *state, enum ending ending)
{
	struct job *job = &((struct live_run *)state)->job;
	struct watch *watch = job->watch;
	if (ending != ENDING_TIMEOUT)
		return;
	int64_t hurry_ns = clock_now_ns() + SOURCE_LINES_PATIENCE_NS;
	job_list_tree(job);
	for (size_t i = 0; i < job->tree.count && !runner_was_interrupted(); i++) {
		watch_begin_round(watch, clock_now_ns() < hurry_ns ? STACK_TIMEOUT
								   : STACK_TIMEOUT_HURRIED);
		watch_ask_stacks(watch, job->tree.items[i].pid);
		/* Our own work on the stacks is not time spent waiting for them. */
		int64_t until_ns = clock_now_ns() + STACK_PATIENCE_NS - watch_stacks_cost_ns(watch);
		while (watch_awaits_stacks(watch) &&
		       clock_now_ns() < until_ns + watch_stacks_cost_ns(watch))
			job_turn(job, clock_now_ns() + TURN_NS, -1);
	}
}

const struct sampler stack_sampler = { start, sample, NULL, take_last_stacks, NULL };
