/* A run's requests over time, in a few lines of a terminal. */
#pragma once

#include "record/result.h"

void waterfall_print(const struct result *result); /* The result needs its ledger. */
