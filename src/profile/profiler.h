/*
 * Where a case's time and memory went, by looking at it from outside a hundred times a second.
 *
 * Each look finds every thread's line of the user's code (observed.c, sites.c) and charges it with
 * the time since the last look and with what memory grew by (growth.c). It also notes which line
 * is behind the reading of that moment (candidate.c), to be matched with the ledger at the end
 * (history.c). CPU samples come from perf.c, or else from stopping the threads that are running,
 * and libraries.c names them. walks.c takes native stacks. All calls come from the thread that
 * traces the case.
 */
#pragma once

#include "crash/watch.h"
#include "record/profile_report.h"

struct profiler_wishes {
	bool profile; /* All that a profile_report holds. */
	bool stacks;  /* Samples of them, which go into the tracer's report. */
};

struct profiler;
/* `pid` is about to exec the case. `watch` may be NULL, and then no thread is ever stopped. */
struct profiler *profiler_start(pid_t pid, struct watch *watch,
				struct profiler_wishes wishes) NEVER_NULL;

/* Returns when the next look is due: later than usual if looks cost too much of a core. */
int64_t profiler_look(struct profiler *profiler, const struct process_list *tree, int64_t zero_ns,
		      bool is_measured);

void profiler_stop(struct profiler *profiler); /* After the last look, while the tracer lives. */

struct profiled_run { /* What the other stages have found. */
	const struct ledger *ledger;
	int64_t measured_phase; /* UNKNOWN if the whole run is measured. */
	struct figures figures; /* Of what is measured: wall_s, user_s and system_s. */
	double startup_s;	/* When start-up ended; 0 if there is none. */
};

/* Once the tracer is gone: fills a PROFILE_REPORT_EMPTY, and frees. */
void profiler_finish(struct profiler *profiler, const struct profiled_run *run,
		     struct profile_report *report);
