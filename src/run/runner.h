/* One planned run in, one result out. */
#pragma once

#include "base/error.h"
#include "capture/source.h"
#include "record/planned_run.h"
#include "record/result.h"
#include "run/workspace.h"

struct runner_options {
	const struct workspace *workspace;
	int runs_cgroup_fd;		/* -1 without one. */
	struct capture_source *capture; /* NULL measures without a capture. */
	bool show_output, no_backtrace, profile, sample_stacks;
	void (*on_tick)(
		void *user); /* Called about ten times a second during a run; may be NULL. */
	void *user;
	/* Diagnoses a block that the case asks about, for it to show; may be NULL. */
	void (*list_findings)(struct result *block, struct strlist *findings);
};

/* From now on SIGINT, SIGTERM and SIGHUP end the current run instead of the program. */
void runner_catch_interrupts(void);
bool runner_was_interrupted(void);

/*
 * Runs setup, the command and teardown, and fills in what became of the run. `result` comes from
 * result_init. Whatever the case does is a status, not an error: -1 means that netbench itself
 * could not measure, and even then the result has a status and a reason. On return none of the
 * case's processes is alive, and the scratch folder is empty.
 */
int runner_run(const struct runner_options *options, const struct planned_run *run,
	       struct result *result, struct error *err);

/* What the run adds to the user's environment apart from measuring, as NAME=VALUE. */
void runner_case_variables(const struct planned_run *run, const struct workspace *workspace,
			   struct strlist *variables);
