#include "cases/native/map/slice.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "cases/native/array/chunking.h"

/* Rewriting an array is not worth a smaller gain than this. */
#define NOTABLE_GAIN 1.5

void json_add_shape(cJSON *out, const char *name, const struct shape *shape)
{
	cJSON *sizes = cJSON_AddArrayToObject(out, name);
	for (int axis = 0; axis < shape->rank; axis++)
		cJSON_AddItemToArray(sizes, cJSON_CreateNumber((double)shape->size[axis]));
}

/* What the run read of the chunks that hold the slice. */
struct needed {
	int64_t chunks, bytes, distinct_bytes;
	double stored_bytes, items_inside; /* Of those chunks in full. */
};

static struct needed find_needed(const struct mapped_dataset *dataset,
				 const struct selection *slice)
{
	const struct array *array = &dataset->array;
	struct shape grid = dataset_grid(dataset);
	struct needed needed = { 0 };
	array_each(chunk, &dataset->touched) {
		int64_t index[MAX_RANK], before;
		double items = 1;
		shape_unravel(&grid, chunk->number, index);
		for (int axis = 0; axis < grid.rank; axis++) {
			int64_t size = array->chunks.size[axis], from = index[axis] * size;
			bool holds = span_within(&slice->axes[axis], from, size, &before).count;
			items *= holds ? (double)MIN(size, array->shape.size[axis] - from) : 0;
		}
		if (items == 0)
			continue;
		needed.chunks++;
		needed.bytes += chunk->bytes;
		needed.distinct_bytes += chunk->distinct_bytes;
		needed.stored_bytes += (double)chunk->stored_bytes;
		needed.items_inside += items;
	}
	return needed;
}

struct pricing {
	const struct mapped_dataset *dataset;
	double stored_bytes_per_item; /* As in the chunks that were seen. */
	struct shape proposed;
};

/* The padding of a chunk at the edge compresses to almost nothing. */
static double price(const struct pricing *pricing, struct chunk_cost cost)
{
	return round(pricing->dataset->codecs
			     ? cost.items_inside * pricing->stored_bytes_per_item
			     : cost.items * (double)pricing->dataset->array.dtype.bytes);
}

static struct chunk_cost cost_now(const struct mapped_dataset *dataset,
				  const struct selection *slice)
{
	const struct array *array = &dataset->array;
	return dataset->is_chunked ? chunking_cost(slice, &array->shape, &array->chunks)
				   : contiguous_cost(slice, array);
}

static void add_costs(cJSON *costs, const struct pricing *pricing, const char *text,
		      const struct selection *slice)
{
	struct chunk_cost now = cost_now(pricing->dataset, slice);
	struct chunk_cost then =
		chunking_cost(slice, &pricing->dataset->array.shape, &pricing->proposed);
	cJSON *row = cJSON_CreateObject();
	cJSON_AddItemToArray(costs, row);
	cJSON_AddStringToObject(row, "slice", text);
	cJSON_AddNumberToObject(row, "chunks_now", now.chunks);
	cJSON_AddNumberToObject(row, "bytes_now", price(pricing, now));
	cJSON_AddNumberToObject(row, "chunks_proposed", then.chunks);
	cJSON_AddNumberToObject(row, "bytes_proposed", price(pricing, then));
}

/* A direction takes one index on each axis of the mask, and all of the others. */
static void add_direction(cJSON *costs, const struct pricing *pricing, uint64_t indexed_axes)
{
	const struct shape *shape = &pricing->dataset->array.shape;
	scoped_buffer struct buffer text = { 0 };
	struct selection slice = { shape->rank };
	for (int axis = 0; axis < shape->rank; axis++) {
		bool is_indexed = indexed_axes >> axis & 1;
		slice.axes[axis] = (struct span){ 0, 1, is_indexed ? 1 : shape->size[axis] };
		buffer_printf(&text, "%s%c", axis ? "," : "", is_indexed ? '0' : ':');
	}
	add_costs(costs, pricing, text.data, &slice);
}

/* A plane across each axis, and the direction at right angles to the slice. */
static void add_other_directions(cJSON *costs, const struct pricing *pricing,
				 const struct selection *slice)
{
	const struct shape *shape = &pricing->dataset->array.shape;
	uint64_t long_axes = 0, single_axes = 0, cut_axes = 0;
	for (int axis = 0; axis < shape->rank; axis++) {
		uint64_t bit = shape->size[axis] > 1 ? UINT64_C(1) << axis : 0;
		long_axes |= bit;
		single_axes |= slice->axes[axis].count == 1 ? bit : 0;
		cut_axes |= slice->axes[axis].count < shape->size[axis] ? bit : 0;
	}
	for (int axis = 0; axis < shape->rank; axis++) {
		uint64_t bit = long_axes & UINT64_C(1) << axis;
		if (bit && bit != long_axes && !(bit == single_axes && bit == cut_axes))
			add_direction(costs, pricing, bit);
	}
	if (single_axes && !powerof2(long_axes & ~single_axes))
		add_direction(costs, pricing, long_axes & ~single_axes);
}

/* Fewer bytes are a gain; so are far fewer pieces for about the same bytes. */
static void add_proposal(cJSON *out, struct pricing *pricing, const char *text,
			 const struct selection *slice)
{
	const struct mapped_dataset *dataset = pricing->dataset;
	pricing->proposed = chunking_propose(slice, &dataset->array);
	struct chunk_cost now = cost_now(dataset, slice);
	struct chunk_cost then = chunking_cost(slice, &dataset->array.shape, &pricing->proposed);
	double gain = price(pricing, now) / price(pricing, then);
	bool is_less_scattered = now.chunks >= 16 * then.chunks && gain * NOTABLE_GAIN >= 1;
	if (!(gain >= NOTABLE_GAIN) && !is_less_scattered) {
		cJSON_AddNullToObject(out, "proposal");
		return;
	}
	cJSON *proposal = cJSON_AddObjectToObject(out, "proposal");
	json_add_shape(proposal, "chunks", &pricing->proposed);
	cJSON *costs = cJSON_AddArrayToObject(proposal, "costs");
	add_costs(costs, pricing, text, slice);
	add_other_directions(costs, pricing, slice);
}

static void add_split(cJSON *out, const struct mapped_source *source,
		      const struct mapped_dataset *dataset, struct needed needed)
{
	cJSON *split = cJSON_AddObjectToObject(out, "split");
	json_add_count(split, "needed", needed.distinct_bytes);
	json_add_count(split, "repeated", needed.bytes - needed.distinct_bytes);
	json_add_count(split, "unwanted", dataset->tally.bytes - needed.bytes);
	json_add_count(split, "other_datasets",
		       source->total.bytes - dataset->tally.bytes - source->metadata.bytes -
			       source->unidentified.bytes);
	json_add_count(split, "metadata", source->metadata.bytes);
	json_add_count(split, "unidentified", source->unidentified.bytes);
}

int slice_explain(cJSON *out, const struct mapped_source *source,
		  const struct mapped_dataset *dataset, const char *text, struct error *err)
{
	const struct array *array = &dataset->array;
	struct selection slice;
	if (!array->dtype.bytes)
		return error_input(err, "the items of '%s' have no fixed size; leave out --slice",
				   dataset->name);
	if (selection_parse(&slice, text, &array->shape, err) < 0)
		return -1;
	struct shape shape = selection_shape(&slice);
	int64_t bytes = shape_bytes(&shape, array->dtype.bytes);
	struct needed needed = find_needed(dataset, &slice);
	if (!needed.chunks)
		return error_input(
			err,
			"the run read no chunk of '%s' that holds the slice %s; give the slice that your program took",
			dataset->name, text);
	struct chunk_cost now = cost_now(dataset, &slice);
	double decoded_bytes = now.items * (double)array->dtype.bytes;
	if (!dataset->is_chunked) {
		needed.distinct_bytes = MIN(needed.distinct_bytes, (int64_t)decoded_bytes);
		needed.bytes = needed.distinct_bytes + dataset->tally.bytes -
			       dataset->tally.distinct_bytes;
	}
	out = cJSON_AddObjectToObject(out, "slice");
	cJSON_AddStringToObject(out, "slice", text);
	json_add_shape(out, "shape", &shape);
	json_add_count(out, "bytes", bytes);
	cJSON_AddNumberToObject(out, "chunks_needed", now.chunks);
	cJSON_AddNumberToObject(out, "chunks_found",
				dataset->is_chunked ? (double)needed.chunks : now.chunks);
	cJSON_AddNumberToObject(out, "decoded_bytes", decoded_bytes);
	cJSON_AddNumberToObject(out, "amplification", (double)source->total.bytes / (double)bytes);
	cJSON_AddNumberToObject(out, "chunk_amplification",
				(double)needed.distinct_bytes / (double)bytes);
	cJSON_AddNumberToObject(out, "reader_amplification",
				(double)source->total.bytes / (double)needed.distinct_bytes);
	add_split(out, source, dataset, needed);
	add_proposal(out, &(struct pricing){ dataset, needed.stored_bytes / needed.items_inside },
		     text, &slice);
	return 0;
}
