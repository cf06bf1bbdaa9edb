/* Each stage of a run returns its own part, and these put the parts together in a result. */
#pragma once

#include "record/capture_report.h"
#include "record/result.h"

/* Adds the known figures to the result's phases, and those of what is measured to the result. */
void result_join_figures(struct result *result, const struct run_figures *figures);
void result_join_capture(struct result *result, struct capture_report *report); /* Empties it. */
