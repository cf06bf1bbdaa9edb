/* Tells how a batch is going: one live line on a terminal, a line a run in a log. */
#pragma once

#include "capture/source.h"
#include "suite/plan.h"

struct progress {
	size_t total, done, done_before; /* Runs; the last, by an earlier netbench. */
	struct capture_source *capture;	 /* May be NULL. */
	bool plain;			 /* The case's own output shares the terminal. */
	int64_t started_ns, run_started_ns;
	char *label;
	struct map varying; /* "CASE\nKEY" for each parameter that differs within its case. */
};

/* Takes note of which parameters differ within a case, so that labels leave out the rest. */
void progress_study_plan(struct progress *progress, const struct plan *plan);
void progress_free(struct progress *progress);

void progress_begin_run(struct progress *progress, const struct result *result);
void progress_tick(void *user); /* The runner's on_tick, with a struct progress. */
void progress_end_run(struct progress *progress, const struct result *result);
