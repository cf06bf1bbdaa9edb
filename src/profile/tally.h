/*
 * A sum that can tell afterwards how much of it came before a given time, since where start-up
 * ended is known only when the run is over. It grows with the logarithm of the run's length.
 */
#pragma once

#include "base/memory.h"

struct checkpoint {
	double time_s, total_before;
};

struct tally { /* All zeros is empty. */
	double total;
	ARRAY(struct checkpoint) checkpoints;
};

void tally_add(struct tally *tally, double time_s, double amount); /* In order of time. */
/* May include what came up to 0.5% later than `time_s`. */
double tally_before(const struct tally *tally, double time_s);
double tally_since(const struct tally *tally, double time_s);
void tally_free(struct tally *tally);
