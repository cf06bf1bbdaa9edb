/* The variables that a run's commands get: the user's own, the suite's, then ours. */
#pragma once

#include "run/runner.h"

/* Each fills an empty list. The first is for setup and teardown. */
void environment_for_setup(const struct planned_run *run, const struct workspace *workspace,
			   struct strlist *environment);
void environment_for_command(const struct planned_run *run, const struct runner_options *options,
			     struct strlist *environment);

/* We took SSLKEYLOGFILE over: if the user had set it, appends the run's keys to that file. */
void environment_hand_back_keys(const struct planned_run *run, const struct workspace *workspace);
