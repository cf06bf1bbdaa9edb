/* One sentence about a run, to follow its name. The caller frees each. */
#pragma once

#include "record/result.h"

char *sentence_outcome(const struct result *result); /* For where the status stands beside it. */
char *sentence_with_status(const struct result *result); /* The same, to be read by itself. */
char *sentence_why_inexact(const struct result *result); /* The result needs its ledger. */

/* The same for findings that say the same of different cases, so that one can speak for all. */
char *finding_key(const struct finding *finding);
