/* How a command ended → a status, and its reason in plain words. */
#pragma once

#include "record/planned_run.h"
#include "record/result.h"
#include "run/guard.h"

enum ending {
	ENDING_EXIT, /* By itself, even if of a signal. */
	ENDING_INTERRUPT,
	ENDING_SUSPENDED, /* The case cannot run freely while its tracer and reader is stopped. */
	ENDING_TIMEOUT,
	ENDING_MEMORY_LIMIT,
	ENDING_KERNEL_OOM,
	ENDING_GUARD_LOST,
};

/*
 * Given the result's phases, crashes, tails and marks, sets which phases finished, each crash's
 * phase, the figures of what is measured, `measured`, the status and the reason.
 */
void status_decide(struct result *result, const struct planned_run *run, enum ending ending,
		   const struct guard_report *report, const char *skip_reason);
