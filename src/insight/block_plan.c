#include "insight/block_plan.h"

#include <sys/param.h>

#define SMALLEST_BLOCK_BYTES (64 << 10)
#define LARGEST_BLOCK_BYTES (8 << 20) /* GDAL takes no more than 10 MB. */
#define LEAST_TIMED_BYTES 1e6	      /* Less arrives too quickly to show the link's rate. */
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

static struct block_plan try_size(const struct evidence *evidence, int64_t block_bytes)
{
	struct block_plan plan = { block_bytes };
	double blocks = 0, bytes = 0;
	int64_t next_block = 0, of_object = 0;
	array_each(extent, &evidence->request_extents) {
		if (extent->reached == UNKNOWN)
			next_block = of_object = 0;
		if (!extent->access->request->range || evidence_explains(evidence, extent->access))
			continue;
		plan.ranges_s += extent->access->share_s;
		int64_t first = MAX(extent->start / block_bytes, next_block);
		int64_t count = (extent->end - 1) / block_bytes + 1 - first;
		if (count <= 0)
			continue;
		double size = (double)access_object_bytes(extent->access);
		double end = (double)(first + count) * (double)block_bytes;
		bytes += (size >= (double)extent->end ? fmin(size, end) : end) -
			 (double)(first * block_bytes);
		next_block = first + count;
		blocks += (double)count;
		of_object += count;
		plan.blocks = MAX(plan.blocks, of_object);
	}
	plan.saved_s = plan.ranges_s - blocks * fmax(evidence->typical_wait_s, 0) -
		       bytes * seconds_per_byte(evidence);
	return plan;
}

struct block_plan block_plan_find(const struct evidence *evidence)
{
	struct block_plan best = try_size(evidence, SMALLEST_BLOCK_BYTES);
	for (int64_t bytes = 2 * SMALLEST_BLOCK_BYTES; bytes <= LARGEST_BLOCK_BYTES; bytes *= 2) {
		struct block_plan plan = try_size(evidence, bytes);
		if (plan.saved_s > best.saved_s)
			best = plan;
	}
	return best;
}
