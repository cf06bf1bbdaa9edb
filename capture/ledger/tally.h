/* Sums a finished ledger into the network figures of a run and of its phases. */
#pragma once

#include "record/capture_report.h"
#include "record/timeline.h"

/*
 * Fills the report's figures from its ledger, but for those of packets, whose requests must be in
 * order of time, and gives each request its phase. `case_is_server` has an item for each
 * connection.
 */
void tally_figures(struct capture_report *report, const bool *case_is_server,
		   const struct run_timeline *run);
