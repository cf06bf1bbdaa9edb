#include "cases/native/array/chunking.h"

#include <sys/param.h>

#define SMALLEST_CHUNK_BYTES (64 << 10) /* Below this, a request costs more than its bytes. */
#define USUAL_CHUNK_BYTES (1 << 20)	/* Also what HDF5's chunk cache holds by default. */
#define LARGEST_CHUNK_BYTES (16 << 20)
#define TOLERATED_WASTE 1.1 /* A larger chunk is worth fetching this much more for. */

struct chunk_cost chunking_cost(const struct selection *slice, const struct shape *shape,
				const struct shape *chunks)
{
	struct chunk_cost cost = { 1, 1, 1 };
	for (int axis = 0; axis < shape->rank; axis++) {
		const struct span *span = &slice->axes[axis];
		int64_t size = chunks->size[axis];
		int64_t last = (span->start + (span->count - 1) * span->step) / size;
		int64_t count = span->step >= size ? span->count : last - span->start / size + 1;
		int64_t outside = MAX((last + 1) * size - shape->size[axis], 0);
		cost.chunks *= (double)count;
		cost.items *= (double)count * (double)size;
		cost.items_inside *= (double)count * (double)size - (double)outside;
	}
	return cost;
}

struct chunk_cost contiguous_cost(const struct selection *slice, const struct array *array)
{
	struct chunk_cost cost = { 1, 1 };
	double stride = 1,
	       extent = 1; /* In items; the second from the first selected to the last. */
	for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
		double count = (double)slice->axes[axis].count;
		double step = stride * (double)slice->axes[axis].step, gap = step - extent;
		double joins =
			gap * (double)array->dtype.bytes < SMALLEST_CHUNK_BYTES ? count - 1 : 0;
		cost.chunks = cost.chunks * count - joins;
		cost.items = cost.items * count + joins * gap;
		extent += (count - 1) * step;
		stride *= (double)array->shape.size[axis];
	}
	cost.items_inside = cost.items;
	return cost;
}

struct growth {
	int axis; /* -1 if no axis can grow. */
	int64_t size;
	double items;
};

/* An axis may double, or take in the whole array. Of equals, the shorter axis grows. */
static struct growth cheapest_growth(const struct selection *slice, const struct array *array,
				     const struct shape *chunks, int64_t most_bytes)
{
	struct growth best = { -1 };
	for (int axis = chunks->rank - 1; axis >= 0; axis--) {
		int64_t whole = array->shape.size[axis], now = chunks->size[axis];
		const int64_t sizes[] = { MIN(2 * now, whole), whole };
		for (size_t i = 0; now < whole && i < sizeof sizes / sizeof *sizes; i++) {
			struct shape grown = *chunks;
			grown.size[axis] = sizes[i];
			double items = chunking_cost(slice, &array->shape, &grown).items;
			if (shape_bytes(&grown, array->dtype.bytes) <= most_bytes &&
			    (best.axis < 0 || items < best.items ||
			     (items == best.items && sizes[i] < best.size)))
				best = (struct growth){ axis, sizes[i], items };
		}
	}
	return best;
}

/* From chunks of one item, it grows them for as long as that is nearly free or they are tiny. */
struct shape chunking_propose(const struct selection *slice, const struct array *array)
{
	int64_t now_bytes = shape_bytes(&array->chunks, array->dtype.bytes);
	int64_t least_bytes = MIN(now_bytes, SMALLEST_CHUNK_BYTES);
	int64_t most_bytes = now_bytes > LARGEST_CHUNK_BYTES ? USUAL_CHUNK_BYTES
							     : MAX(now_bytes, USUAL_CHUNK_BYTES);
	struct shape chunks = { array->shape.rank };
	for (int axis = 0; axis < chunks.rank; axis++)
		chunks.size[axis] = 1;
	double wanted_items = chunking_cost(slice, &array->shape, &chunks).items;
	for (;;) {
		struct growth next = cheapest_growth(slice, array, &chunks, most_bytes);
		bool is_tiny = 2 * shape_bytes(&chunks, array->dtype.bytes) <= least_bytes;
		if (next.axis < 0 || (!is_tiny && next.items > TOLERATED_WASTE * wanted_items))
			return chunks;
		chunks.size[next.axis] = next.size;
	}
}
