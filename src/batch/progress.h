/* Tells how a batch is going: one live line on a terminal, a line a run in a log. */
#pragma once

#include "capture/live/live.h"

struct progress {
	size_t total, done, done_before; /* Runs; the last, by an earlier netbench. */
	struct live *live;		 /* May be NULL. */
	bool plain;			 /* The case's own output shares the terminal. */
	int64_t started_ns, run_started_ns;
	char *label;
};

void progress_begin_run(struct progress *progress, const struct result *result);
void progress_tick(void *user); /* The runner's on_tick, with a struct progress. */
void progress_end_run(struct progress *progress, const struct result *result);
