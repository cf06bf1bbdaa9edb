/* A comparison in a sentence or two: what differs, and what cannot be judged yet. */
#pragma once

#include "insight/comparison/comparison.h"
#include "report/table.h"

char *headline_text(const struct comparison *comparison,
		    enum tone *tone); /* The caller frees it. */
/* What to do "to be sure", if some case has too few runs; else NULL. */
const char *headline_advice(const struct comparison *comparison);
