/*
 * A sampler watches the case while it runs and returns its own part of the result. They are listed
 * in samplers.c, and called in that order, on the thread that traces the case.
 */
#pragma once

#include "record/parts.h"
#include "run/job.h"
#include "run/rss.h"

struct live_run { /* What the samplers share. It stays at its address until they have finished. */
	const struct runner_options *options;
	const struct planned_run *run;
	const struct marks_report *marks; /* So far: the last span's phase is the current one. */
	int cgroup_fd;			  /* -1 without one. */
	int64_t zero_ns;		  /* The exec; not yet known in `start`. */
	struct job job;			  /* With the process tree and the tracer. */
	struct rss_meter memory;	  /* The memory sampler keeps it up to date. */
};

struct sampler { /* All but `start` may be NULL. */
	/* The case's process exists, and waits to exec. Returns a state, or NULL to take no part.
	 */
	void *(*start)(struct live_run *live);
	/*
	 * Called soon after the exec, and then when it is due, which is the time that it returns.
	 * It must not block: the case's output and signals wait for it.
	 */
	int64_t (*sample)(void *state);
	/* The marks have new spans. */
	void (*note_spans)(void *state);
	/* The run's time is over, and what is left of the tree is about to be ended. */
	void (*stop)(void *state, enum ending ending);
	/*
	 * The tree and the tracer are gone. Fills the part that its row names, and frees the state.
	 * `others` has the marks, the command, the trace, the capture, and earlier samplers' parts.
	 */
	void (*finish)(void *state, const struct run_timeline *timeline,
		       const struct run_parts *others, void *part);
	/* Adds its figures of the spans from `first` up to `end`, during the run. */
	void (*peek)(void *state, size_t first, size_t end, struct figures *figures);
};

extern const struct sampler cpu_sampler, memory_sampler, profile_sampler, scheduler_sampler,
	timeout_sampler;

bool live_run_is_measuring(const struct live_run *live); /* It is in what is measured. */
/* In 10 ms, or after this rest up to 100 ms; on a grid, so that samplers share their wake-ups. */
int64_t sampler_due_after(int64_t rest_ns);

/* All of them at once. */
struct samplers;
struct samplers *samplers_start(struct live_run *live) NEVER_NULL;
int64_t samplers_sample(struct samplers *samplers); /* Those that are due; returns the next time. */
void samplers_note_spans(struct samplers *samplers);
/* Adds nothing unless a span starts at each of these times. */
void samplers_peek(struct samplers *samplers, double start_s, double end_s,
		   struct figures *figures);
void samplers_stop(struct samplers *samplers, enum ending ending);
void samplers_finish(struct samplers *samplers, const struct run_timeline *timeline,
		     struct run_parts *parts); /* And frees. */
