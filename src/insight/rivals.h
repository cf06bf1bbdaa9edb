/* Two cases of a built-in suite that do the same work in two ways, and which of them did better. */
#pragma once

#include "insight/summary.h"

/* A sentence, which the caller frees; NULL unless the summary has runs of both that count. */
char *rivals_sentence(const struct summary *summary);
