/* The scheduler's slices and the ledger → where the measured time went. */
#pragma once

#include "record/activity.h"
#include "record/ledger.h"
#include "record/profile.h"
#include "record/time_slices.h"
#include "record/timeline.h"

struct time_division {
	double seconds[ACTIVITY_COUNT]; /* They add up to the measured time. */
	double startup_cpu_s;		/* NAN without a start-up. */
};

/*
 * The part of a ledger whose times can be used; it borrows the rows. Where requests are hidden, as
 * in unread HTTP/2, one row stands for a whole connection and its pauses, so none is used.
 */
struct ledger time_spent_ledger(const struct ledger *ledger, bool requests_are_hidden);

/*
 * `phase` is the measured one, or UNKNOWN for the whole run. Without slices, as for a saved
 * capture, whatever is not the network's is idle, and there is no start-up.
 */
struct time_division time_spent_divide(const struct time_slices *slices,
				       const struct ledger *ledger,
				       const struct run_timeline *timeline, int64_t phase);
/* Gives each moment the longest activity since the one before it, in whatever phase. */
void time_spent_name_moments(struct moment *moments, size_t count, const struct time_slices *slices,
			     const struct ledger *ledger, double startup_s);
