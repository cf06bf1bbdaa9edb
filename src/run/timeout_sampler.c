/* Asks the tracer for every thread's stack at a time-out. They are in the tracer's own report. */
#include "base/clock.h"
#include "run/sampler.h"

#define SOURCE_LINES_PATIENCE_NS (3 * NS_PER_S)
#define STACK_PATIENCE_NS (500 * NS_PER_MS)
#define TURN_NS (10 * NS_PER_MS)

static void *start(struct live_run *live)
{
	return live->job.watch ? live : NULL;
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
		watch_begin_round(watch, clock_now_ns() < hurry_ns ? NAME_LINES : NAME_FUNCTIONS);
		watch_ask_stacks(watch, job->tree.items[i].pid);
		/* Our own work on the stacks is not time spent waiting for them. */
		int64_t until_ns = clock_now_ns() + STACK_PATIENCE_NS - watch_stacks_cost_ns(watch);
		while (watch_awaits_stacks(watch) &&
		       clock_now_ns() < until_ns + watch_stacks_cost_ns(watch))
			job_turn(job, clock_now_ns() + TURN_NS, -1);
	}
}

const struct sampler timeout_sampler = { start, NULL, NULL, take_last_stacks, NULL };
