/*
 * The block size at which a cache would have served a run's range requests soonest.
 *
 * Each block that the ranges touch is taken to cost one typical wait, and its bytes at the link's
 * rate; the blocks are fetched one at a time.
 */
#pragma once

#include "insight/evidence.h"

struct block_plan {
	int64_t block_bytes;
	int64_t blocks;	 /* The most that one object needs. */
	double ranges_s; /* What the range requests took. */
	double saved_s;	 /* Negative if the cache would be slower. */
};

struct block_plan block_plan_find(const struct evidence *evidence); /* After evidence_map_reads. */

static inline bool block_plan_pays(const struct block_plan *plan)
{
	return plan->saved_s > plan->ranges_s / 2;
}
