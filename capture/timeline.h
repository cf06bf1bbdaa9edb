/*
 * When a run's packets passed, in bounded memory, so that they can be shared out among phases
 * whose boundaries are told late. The latest 32,768 packets are kept one by one. Older ones are
 * merged ever more coarsely, but never across a boundary that is known by then.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct traffic {
	int64_t time_ns;
	int64_t packets_down, packets_up, bytes_down, bytes_up;
};

struct timeline { /* All zeros is empty. */
	ARRAY(struct traffic) slots;
	ARRAY(int64_t) boundaries_ns; /* Ascending. */
	int64_t bytes_down;	      /* In all. */
};

void timeline_add_packet(struct timeline *timeline, int64_t time_ns, bool is_down, int64_t bytes);
void timeline_add_boundary(struct timeline *timeline, int64_t time_ns);
void timeline_free(struct timeline *timeline);
