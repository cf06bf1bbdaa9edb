#include "insight/block_plan.h"

#include <sys/param.h>

#define SMALLEST_BLOCK_BYTES (64 << 10)
#define SIZE_COUNT 8	      /* Up to 8 MiB: GDAL takes no more than 10 MB. */
#define LEAST_TIMED_BYTES 1e6 /* Less arrives too quickly to show the link's rate. */
#define ASSUMED_MBIT 200

static double seconds_per_byte(const struct evidence *evidence)
{
	const struct access_list *requests = &evidence->requests;
	double bytes = (double)requests->bytes_read;
	if (evidence->result->link_mbit > 0)
		return 8e-6 / evidence->result->link_mbit;
	return bytes >= LEAST_TIMED_BYTES * (double)requests->count / 4
		       ? evidence->receiving_s / fmax(bytes, 1)
		       : 8e-6 / ASSUMED_MBIT;
}

struct trial { /* One block size, part-way through the extents. */
	struct block_plan plan;
	double blocks, bytes;
	int64_t next_block, of_object;
};

static void cover(struct trial *trial, const struct extent *extent, double object_bytes)
{
	int64_t block_bytes = trial->plan.block_bytes;
	int shift = __builtin_ctzll((uint64_t)block_bytes); /* Dividing is many times slower. */
	int64_t first = MAX(extent->start >> shift, trial->next_block);
	int64_t count = ((extent->end - 1) >> shift) + 1 - first;
	if (count <= 0)
		return;
	double end = (double)(first + count) * (double)block_bytes;
	trial->bytes += (object_bytes >= (double)extent->end ? fmin(object_bytes, end) : end) -
			(double)(first * block_bytes);
	trial->next_block = first + count;
	trial->blocks += (double)count;
	trial->of_object += count;
	trial->plan.blocks = MAX(trial->plan.blocks, trial->of_object);
}

struct block_plan block_plan_find(const struct evidence *evidence)
{
	struct trial trials[SIZE_COUNT] = { 0 };
	double ranges_s = 0, object_bytes = 0;
	for (int i = 0; i < SIZE_COUNT; i++)
		trials[i].plan.block_bytes = SMALLEST_BLOCK_BYTES << i;
	array_each(extent, &evidence->request_extents) {
		if (extent->reached == UNKNOWN) {
			object_bytes = (double)access_object_bytes(extent->access);
			for (int i = 0; i < SIZE_COUNT; i++)
				trials[i].next_block = trials[i].of_object = 0;
		}
		if (evidence_explains(evidence, extent->access) || !extent->access->request->range)
			continue;
		ranges_s += extent->access->share_s;
		for (int i = 0; i < SIZE_COUNT; i++)
			cover(&trials[i], extent, object_bytes);
	}
	struct block_plan *best = &trials[0].plan;
	for (struct trial *trial = trials; trial < trials + SIZE_COUNT; trial++) {
		trial->plan.ranges_s = ranges_s;
		trial->plan.saved_s = ranges_s - trial->blocks * fmax(evidence->typical_wait_s, 0) -
				      trial->bytes * seconds_per_byte(evidence);
		best = trial->plan.saved_s > best->saved_s ? &trial->plan : best;
	}
	return *best;
}
