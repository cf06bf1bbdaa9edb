/* The measured part of a run: the command, its capture, and the result made of their parts. */
#pragma once

#include "run/job.h"

/* As runner_run, without setup and teardown. After -1 the result may still lack a status. */
int measure_command(struct job_context *context, const struct planned_run *run,
		    struct result *result, struct error *err);
