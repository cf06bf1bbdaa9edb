/* The measured command, from its exec until its tree is gone. */
#pragma once

#include "record/parts.h"
#include "run/job.h"

struct supervision {
	struct job_context *context;
	const struct planned_run *run;
	int64_t run_id;
	int marks_fd, cgroup_fd;
};

/*
 * Fills the parts, and ends the capture's run, which the caller has begun. After -1 they are
 * still whole if the command's part has a pid.
 */
int supervise_command(const struct supervision *order, struct run_parts *parts, struct error *err);
