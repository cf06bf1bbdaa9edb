/*
 * When a run's packets passed, in bounded memory, so that they can be shared out among phases
 * whose boundaries are told late. The latest 32,768 packets are kept one by one. Older ones are
 * merged ever more coarsely, but never across a boundary that is known by then.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/timeline.h"

struct traffic {
	int64_t time_ns;
	int64_t packets_down, packets_up, bytes_down, bytes_up;
};

struct packet_log { /* All zeros is empty. */
	ARRAY(struct traffic) slots;
	ARRAY(int64_t) boundaries_ns; /* Ascending. */
	int64_t bytes_down;	      /* In all. */
};

void packet_log_add_packet(struct packet_log *log, int64_t time_ns, bool is_down, int64_t bytes);
void packet_log_add_boundary(struct packet_log *log, int64_t time_ns);
/* Sets the packets and wire bytes of the run, and of each phase that `figures` has already. */
void packet_log_tally(const struct packet_log *log, const struct run_timeline *run,
		      struct run_figures *figures);
void packet_log_free(struct packet_log *log);
