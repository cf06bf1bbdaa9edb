/* A run whose requests are answered from a mirror: what it needs first, and what came of it. */
#pragma once

#include "run/workspace.h"
#include "suite/settings.h"

/* Refuses a folder that cannot be the mirror. `recorded` gathers those that earlier cases fill. */
int mirroring_check(const struct case_settings *settings, struct strlist *recorded,
		    struct error *err);
/* Appends the origin's options, and sets the run's steering path. */
int mirroring_prepare(struct case_settings *settings, const struct workspace *workspace,
		      struct strlist *options, struct error *err);
/* Once the origin has ended: counts the fetches, and fails a run that cannot be trusted. */
void mirroring_review_run(const struct case_settings *settings, const struct workspace *workspace,
			  int origin_exit_code, struct result *result);
