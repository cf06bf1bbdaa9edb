/* Wall time, requests and bytes by line of the user's code. */
#pragma once

#include "profile/history.h"
#include "profile/profiler.h"

struct lines { /* All zeros is empty. */
	struct history history;
	struct tally looks, wall_s; /* Of those that are measured. */
};

/* Charges each line at which some thread is with `measured_s`, which may be 0. */
void lines_note(struct lines *lines, const struct observed *observed, struct look look,
		double measured_s);
/* Adds the `line` and `memory` rows, and the sites of the ledger's rows. */
void lines_report(const struct lines *lines, const struct sites *sites,
		  const struct profiled_run *run, struct profile_report *report);
void lines_add_sources(const struct sites *sites, struct profile_report *report);
void lines_free(struct lines *lines);
