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
 * Fills every part but the capture's, and tells when the exec was. Even after -1 the marks have
 * their first span; the command's part has a pid only if the command was started.
 */
int supervise_command(const struct supervision *order, struct run_parts *parts, int64_t *zero_ns,
		      struct error *err);
