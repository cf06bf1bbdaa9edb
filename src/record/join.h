/* Each stage of a run returns its own part, and these put the parts together in a result. */
#pragma once

#include "record/parts.h"

void result_join_capture(struct result *result, struct capture_report *report); /* Empties it. */
void result_join_time(struct result *result, const struct time_division *division);
/* All of a live run's, into a result that has only its identity. The ledger is moved. */
void result_join_parts(struct result *result, struct run_parts *parts,
		       const struct outcome *outcome);
