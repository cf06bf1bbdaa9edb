/* Takes one piece from its stored bytes to its place in the result. */
#include <inttypes.h>
#include <string.h>

#include "cases/native/array/region.h"
#include "cases/native/pipeline/work.h"

/* Where the region's items go if they can be put there as they are; otherwise NULL. */
static uint8_t *direct_target(const struct task *task, const struct job *job,
			      const struct region *region)
{
	const struct dtype *dtype = &task->source->array.dtype;
	if (!task->result || dtype->big_endian || !region_is_one_run(region))
		return NULL;
	bool is_all = region_bytes(region) == shape_bytes(&job->piece_shape, dtype->bytes);
	return job->is_raw || is_all ? task->result + region->to_offset : NULL;
}

static void put_items(const struct task *task, struct worker *worker, const struct region *region,
		      const uint8_t *first)
{
	if (!task->result)
		worker->sum += region_sum(region, first);
	else if (first != task->result + region->to_offset)
		region_copy(region, first, task->result);
}

static void put_fill(const struct task *task, struct worker *worker, struct region *region)
{
	static uint8_t
		zeros[MAX_ITEM_BYTES]; /* Not const, which would store them in the program. */
	const uint8_t *fill = task->source->array.fill;
	if (task->source->filled_bytes)
		*task->source->filled_bytes += region_bytes(region);
	region_repeat_item(region);
	put_items(task, worker, region, fill ? fill : zeros);
}

/* Reading only a stretch of a raw chunk would hide that the object has the wrong size. */
static int check_raw_size(const struct task *task, const struct job *job,
			  const struct store_request *answer, struct error *err)
{
	const struct array *array = &task->source->array;
	int64_t declared = shape_bytes(&array->chunks, array->dtype.bytes);
	int64_t size = answer->range.length == STORE_TO_END
			       ? (int64_t)answer->data_bytes
			       : answer->object_bytes - job->place.offset;
	if (job->place.length != STORE_TO_END || size < 0 || size == declared)
		return 0;
	return error_input(err,
			   "cannot decode %s: it has %" PRId64
			   " bytes, but its declared size is %" PRId64,
			   job->place.location.data, size, declared);
}

/* Leaves stored->data NULL if the piece is missing. */
static int find_stored(const struct task *task, struct worker *worker, const struct fetch *fetch,
		       const struct piece *piece, uint8_t *target, struct bytes *stored,
		       struct error *err)
{
	const struct job *job = fetch->job;
	if (job->place.kind == CHUNK_INLINE)
		*stored = (struct bytes){ (const uint8_t *)buffer_text(&job->place.bytes),
					  job->place.bytes.length };
	if (job->place.kind == CHUNK_INLINE || piece->length == PIECE_MISSING)
		return 0;
	struct store_request *answer = fetch->request ? fetch->request : &worker->file;
	if (!fetch->request) {
		struct store_range range = fetch->range;
		range.offset = piece->offset;
		range.length = piece->length;
		range.into = job->is_raw ? target : NULL;
		if (store_read(task->store, range, answer, err) < 0)
			return -1;
	}
	if (answer->missing)
		return 0;
	if (job->is_raw && check_raw_size(task, job, answer, err) < 0)
		return -1;
	*stored = (struct bytes){ answer->data + (piece->offset - answer->range.offset),
				  piece->length == STORE_TO_END ? answer->data_bytes
								: (size_t)piece->length };
	return 0;
}

static int decode(const struct task *task, struct worker *worker, const struct job *job,
		  const struct piece *piece, uint8_t *target, struct bytes *chunk,
		  struct error *err)
{
	const struct chunked_array *source = task->source;
	const char *name = job->place.location.length ? job->place.location.data : "a chunk";
	struct decoding decoding = { (size_t)shape_bytes(&job->piece_shape,
							 source->array.dtype.bytes),
				     job->place.skipped_mask, job->place.may_be_short, target };
	if (codec_chain_decode(&source->codecs, &worker->workspace, decoding, chunk, err) == 0)
		return 0;
	if (piece->offset)
		return error_prefix(err, "cannot decode %s at offset %" PRId64, name,
				    piece->offset);
	return error_prefix(err, "cannot decode %s", name);
}

int deliver_piece(const struct task *task, struct worker *worker, const struct fetch *fetch,
		  const struct piece *piece, struct error *err)
{
	const struct array *array = &task->source->array;
	const struct job *job = fetch->job;
	int64_t origin[MAX_RANK];
	struct region region;
	piece_origin(task, job, piece->number, origin);
	struct shape box = job->piece_shape;
	for (int axis = 0; axis < box.rank; axis++) { /* The last slab may be thinner. */
		int64_t room = job->origin[axis] + array->chunks.size[axis] - origin[axis];
		box.size[axis] = box.size[axis] < room ? box.size[axis] : room;
	}
	region_find(&region, array, task->selection, origin, &box);

	uint8_t *target = direct_target(task, job, &region);
	struct bytes chunk = { 0 };
	if (find_stored(task, worker, fetch, piece, target, &chunk, err) < 0)
		return -1;
	if (!chunk.data) {
		put_fill(task, worker, &region);
		return 0;
	}
	if (!job->is_raw && decode(task, worker, job, piece, target, &chunk, err) < 0)
		return -1;
	const uint8_t *first = chunk.data + (job->is_raw ? 0 : region.from_offset);
	if (array->dtype.big_endian) {
		size_t bytes = (size_t)(region_from_end(&region) - region.from_offset);
		if (pages_reserve(&worker->swapped, bytes, 0, err) < 0)
			return -1;
		first = memcpy(worker->swapped.data, first, bytes);
		dtype_swap(array->dtype, worker->swapped.data, bytes);
	}
	put_items(task, worker, &region, first);
	return 0;
}
