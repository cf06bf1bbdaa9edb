/* One command under its guard, from its start until its whole tree is gone. */
#pragma once

#include "crash/watch.h"
#include "run/guard.h"
#include "run/output.h"
#include "run/runner.h"

/* Setup and teardown have a pair of their own: a server that setup starts outlives it. */
enum { CASE_STDOUT, CASE_STDERR, SETUP_STDOUT, SETUP_STDERR, OUTPUT_COUNT };

struct job_context { /* What the jobs of one run share. */
	const struct runner_options *options;
	struct output outputs[OUTPUT_COUNT];
	int64_t next_tick_ns;
};

struct job {
	struct job_context *context;
	struct guard guard;
	struct watch *watch;	  /* The caller's; NULL unless the tree is traced. */
	struct process_list tree; /* As of the last job_list_tree. */
	int64_t turnover_listed;  /* The tracer's count at that time. */
	bool has_events;
	int64_t largest_ended_rss_bytes; /* The kernel's exact peak of a process that has ended. */
	/* From job_end: when a process last died of a SIGKILL that was not ours; 0 for never. */
	int64_t outside_kill_ns;
};

/*
 * `first_output` is CASE_STDOUT or SETUP_STDOUT. The command waits for guard_release. One that
 * cannot be run is no error: it exits with 126 or 127, and the guard's report says why.
 */
int job_start(struct job *job, struct job_context *context, const struct strlist *command,
	      const struct strlist *environment, int first_output, int cgroup_fd,
	      struct error *err);

/* Waits until something happens, `also_fd` is readable or the time comes, and deals with it. */
void job_turn(struct job *job, int64_t until_ns, int also_fd);
bool job_has_exited(const struct job *job); /* Its first process has, or its guard is lost. */
void job_list_tree(struct job *job);
void job_update_tree(struct job *job); /* The same, but free while the tracer has seen no change. */

/* TERM, a grace period, KILL; or KILL at once. The report stays readable. Accepts all zeros. */
void job_end(struct job *job, bool gently);

/* The end of one of the outputs, since the last call. The caller frees it. */
char *job_take_tail(struct job_context *context, int which) NEVER_NULL;

/* When a time-out that starts now runs out; INT64_MAX for 0. */
int64_t job_deadline_ns(double timeout_s);
