/* Sums a finished ledger into the network figures of a run and of its phases. */
#pragma once

#include "capture/parse/parser.h"
#include "record/capture_report.h"
#include "record/timeline.h"

/*
 * Fills the report's figures from its ledger, but for those of packets, whose requests must be in
 * order of time, and gives each request its phase. `notes` has an item for each
 * connection.
 */
void tally_figures(struct capture_report *report, const struct connection_notes *notes,
		   const struct run_timeline *run);
/*
 * Some requests have no row of their own. Their count is then a lower bound, a total of 0 says
 * nothing, and nobody knows how many were in flight, or when.
 */
void tally_admit_unseen(struct capture_report *report);
