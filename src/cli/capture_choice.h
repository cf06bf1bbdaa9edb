/* Whether a batch's requests come from packets or from the probe. */
#pragma once

#include "batch/testbed.h"
#include "keeper/keeper.h"

/*
 * Uses the grant's packets if the kernel picks out the case's, or if `can_pick` says that a filter
 * or an embedded origin does. Otherwise it releases them, which leaves the probe. Returns a
 * sentence that tells the user which it is.
 */
const char *capture_choose(struct keeper_grant *grant, bool can_pick,
			   struct capture_options *capture);

/* Whether every case of the plan that will run uses the embedded origin. */
bool capture_origins_suffice(const struct plan *plan);
