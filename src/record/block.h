/* A stretch of a run that is still going on, whose figures the case has asked for. */
#pragma once

#include "record/timeline.h"

struct run_block {
	struct run_timeline timeline; /* It ends with the block, which is its phase BLOCK_PHASE. */
	double start_s;
	bool outbound_only; /* Leave out the connections on which the case is the server. */
};
#define BLOCK_PHASE 1
