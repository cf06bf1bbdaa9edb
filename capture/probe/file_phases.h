/*
 * Sums file accesses by phase, however many there are. A phase's start is learnt a little late, so
 * the latest accesses wait in a queue, and only those that fall out of it are added to a span.
 */
#pragma once

#include "record/timeline.h"

struct queued_access {
	int64_t start_ns;
	int32_t bytes;
	bool is_write;
};

struct span_totals {
	int64_t start_ns;
	int64_t accesses[2], bytes[2]; /* Reads, then writes. */
};

struct file_phases { /* All zeros is empty. */
	ARRAY(struct queued_access) queue;
	size_t oldest; /* Once the queue is full. */
	struct span_totals first;
	ARRAY(struct span_totals) later;
	int64_t latest_summed_ns;
	bool was_told_too_late; /* Some accesses are in the wrong phase. */
};

void file_phases_add(struct file_phases *phases, struct queued_access access);
void file_phases_add_boundary(struct file_phases *phases, int64_t monotonic_ns);
/* Sets the four file figures. If `missed_some`, a count of 0 is unknown. */
void file_phases_tally(const struct file_phases *phases, const struct run_timeline *run,
		       bool missed_some, struct run_figures *figures);
void file_phases_free(struct file_phases *phases);

int64_t file_phase_at(const struct run_timeline *run, int64_t monotonic_ns);
