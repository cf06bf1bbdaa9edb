/* Where a run's ledger comes from. One source serves a whole batch, one run at a time. */
#pragma once

#include "base/error.h"
#include "record/block.h"
#include "record/capture_report.h"
#include "record/planned_run.h"
#include "record/timeline.h"

struct capture_totals { /* Of the run so far, for the progress line. */
	int64_t requests, bytes_down;
};

/* The first member of each source's own state. All calls come from the runner's thread. */
struct capture_source {
	/* Whether it can tell such a run's traffic from other people's; else what to do. */
	int (*check)(const struct capture_source *source, bool has_origin, struct error *err);
	/* Before the fork, or the first SYN is lost. */
	int (*begin_run)(struct capture_source *source, const struct planned_run *run,
			 struct error *err);
	/* A span of the run starts at this time. It may be told a few seconds late. */
	void (*add_boundary)(struct capture_source *source, int64_t monotonic_ns);
	struct capture_totals (*totals)(struct capture_source *source);
	/* Once the case is gone. `report` starts as CAPTURE_REPORT_EMPTY, and may be filled after
	 * -1. */
	int (*end_run)(struct capture_source *source, const struct run_timeline *timeline,
		       struct capture_report *report, struct error *err);
	void (*close)(struct capture_source *source);
	/*
	 * Fills an empty report as end_run would, but with only the rows of a block that has ended.
	 * Their text is borrowed, so free the report before end_run.
	 */
	void (*peek)(struct capture_source *source, const struct run_block *block,
		     struct capture_report *report);
	const char *probe_setting; /* For PROBE_VARIABLE, from begin_run to end_run; or NULL. */
};

static inline void capture_source_close(struct capture_source *source) /* Accepts NULL. */
{
	if (source)
		source->close(source);
}
