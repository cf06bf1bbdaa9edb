/* Runs the profiler, and tells it what the other stages have found. */
#include "profile/profiler.h"
#include "run/sampler.h"

struct profiling {
	struct live_run *live;
	struct profiler *profiler;
};

static void *start(struct live_run *live)
{
	struct profiler_wishes wishes = { live->options->profile, live->options->sample_stacks };
	if (!wishes.profile && !wishes.stacks)
		return NULL;
	struct profiling *profiling = xcalloc(1, sizeof *profiling);
	profiling->live = live;
	profiling->profiler =
		profiler_start(live->job.guard.report.command_pid, live->job.watch, wishes);
	return profiling;
}

static int64_t sample(void *state)
{
	struct profiling *profiling = state;
	const struct live_run *live = profiling->live;
	return profiler_look(profiling->profiler, &live->job.tree, live->zero_ns,
			     live_run_is_measuring(live));
}

static void stop(void *state, enum ending ending)
{
	(void)ending;
	profiler_stop(((struct profiling *)state)->profiler);
}

static void finish(void *state, const struct run_timeline *timeline, const struct run_parts *others,
		   void *part)
{
	(void)timeline;
	scoped_free struct profiling *profiling = state;
	struct profiled_run run = { &others->capture.ledger, UNKNOWN, others->cpu.whole,
				    others->time.division.seconds[ACTIVITY_STARTUP] };
	if (profiling->live->run->measure) {
		/* A phase that never began is one that no access is in. */
		bool began = others->marks.measured != UNKNOWN;
		run.measured_phase = began ? others->marks.measured : INT64_MAX;
		run.figures =
			began ? others->cpu.phases.items[run.measured_phase] : FIGURES_UNKNOWN;
	}
	profiler_finish(profiling->profiler, &run, part);
}

const struct sampler profile_sampler = { start, sample, NULL, stop, finish };
