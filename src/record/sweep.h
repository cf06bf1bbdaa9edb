/*
 * How many intervals cover each point: requests in flight over time, or reads over an object's
 * bytes. An interval that ends where the next starts does not overlap it, and an empty one still
 * counts at its start. The cost is O(log depth) an interval, and only the open ones are held.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct sweep_end {
	double at;
	size_t item;
};

struct sweep { /* All zeros is ready. */
	/* Both may be NULL. They are called in order of position. */
	void (*on_stretch)(void *user, double from, double to,
			   int64_t depth); /* Never of depth 0. */
	void (*on_end)(void *user, size_t item);
	void *user;

	double covered; /* By at least one interval; whole only once the sweep is finished. */
	int64_t deepest;

	double at;
	ARRAY(struct sweep_end) open; /* A heap, with the first to end on top. */
};

/*
 * Intervals must come in order of `from`. A `to` that is NAN makes an empty one. `item` is the
 * caller's, for on_end. Returns how many others are open at its start.
 */
int64_t sweep_add(struct sweep *sweep, double from, double to, size_t item);
/* Ends those that are still open, and frees the sweep's memory. */
void sweep_finish(struct sweep *sweep);
