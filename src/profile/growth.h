/*
 * The lines at which resident memory grew.
 *
 * Adding up every increase would charge a loop that makes and frees one array with all of them.
 * So a line has the larger of two figures: how far it raised the peak of the whole tree, and its
 * largest rise in one visit, which also shows an allocation that stayed below an earlier peak.
 */
#pragma once

#include "profile/observed.h"

struct growth {		    /* All zeros has seen nothing. */
	int64_t peak_bytes; /* Of what all the living processes have grown by. */
};

void growth_note(struct growth *growth, struct observed *observed, bool is_measured);
int64_t growth_bytes(const struct site *site);
