/* When a run began and ended, and which phase it was in: what stages divide their figures by. */
#pragma once

#include <stddef.h>

#include "record/figures.h"

/* The run is in this phase from `start_s` until the next span starts. */
struct span {
	int64_t phase; /* An index into the run's phases. */
	double start_s;
};

struct run_timeline {
	int64_t run_id;
	int64_t zero_ns; /* The case's exec, on the clock that its events were stamped with. */
	double total_s;
	const struct span *spans; /* In order of time. */
	size_t span_count, phase_count;
	int64_t rchar, wchar; /* As in /proc/PID/io, of all the case's processes; or UNKNOWN. */
};

/* What comes before the first span belongs to it. UNKNOWN if there are no spans. */
int64_t run_timeline_phase_at(const struct run_timeline *timeline, double time_s);
