/* nwb_benchmarks' nine network statistics, by its definitions: see docs/sharing.md. */
#pragma once

#include "base/buffer.h"
#include "record/result.h"

/*
 * Appends them as a JSON object: over the whole run, from its connections, or as they were
 * imported. False, with nothing appended, if the run has neither. The result needs its ledger.
 */
bool nwb_statistics_add(struct buffer *json, const struct result *result);
