/* Sums a finished ledger into the network figures of a run and of its phases. */
#pragma once

#include "capture/timeline.h"
#include "record/result.h"

/*
 * Also gives each request its phase. The result's requests must be in order of time.
 * `case_is_server` has an item for each connection; `zero_ns` is the run's start on the timeline.
 */
void tally_figures(struct result *result, const bool *case_is_server,
		   const struct timeline *timeline, int64_t zero_ns);
