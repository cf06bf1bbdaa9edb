/* Decides which bytes of a chunk to ask for, and in how many requests. */
#include <string.h>
#include <sys/param.h>

#include "cases/native/array/region.h"
#include "cases/native/pipeline/work.h"
#include "cases/native/stores/location.h"

#define SLAB_BYTES (256 << 10)	  /* Read from a file, it is still in the cache when copied. */
#define MOST_RUN_BYTES (16 << 20) /* Of neighbours in one request. */
#define MOST_GAP_BYTES 4096	  /* Cheaper to fetch than to skip with another request. */
#define MOST_WHOLE_SHARD_BYTES (64 << 20)

void fetch_queue_push(struct fetch_queue *queue, struct fetch *fetch)
{
	fetch->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = fetch;
	queue->last = fetch;
}

struct fetch *fetch_queue_pop(struct fetch_queue *queue)
{
	struct fetch *fetch = queue->first;
	if (fetch)
		queue->first = fetch->next;
	return fetch;
}

/* Other encoders than ours may pad, or add headers of their own. */
static int64_t most_stored_bytes(const struct chunked_array *source, const struct shape *shape)
{
	size_t plain_bytes = (size_t)shape_bytes(shape, source->array.dtype.bytes);
	return 2 * (int64_t)codec_chain_bound(&source->codecs, plain_bytes) + 65536;
}

void piece_origin(const struct task *task, const struct job *job, int64_t number, int64_t *origin)
{
	struct shape grid = shape_grid(&task->source->array.chunks, &job->piece_shape);
	shape_unravel(&grid, number, origin);
	for (int axis = 0; axis < grid.rank; axis++)
		origin[axis] = job->origin[axis] + origin[axis] * job->piece_shape.size[axis];
}

/* The selection as seen from the corner of the job's chunk. */
static void select_within(const struct task *task, const struct job *job, struct selection *within)
{
	within->rank = task->selection->rank;
	for (int axis = 0; axis < within->rank; axis++) {
		int64_t first;
		within->axes[axis] = span_within(&task->selection->axes[axis], job->origin[axis],
						 task->source->array.chunks.size[axis], &first);
		within->axes[axis].start -= job->origin[axis];
	}
}

static int64_t piece_number(const struct shape *grid, const int64_t *index)
{
	int64_t number = 0;
	for (int axis = 0; axis < grid->rank; axis++)
		number = number * grid->size[axis] + index[axis];
	return number;
}

static void cover_pieces(struct fetch *fetch, size_t first, size_t end)
{
	fetch->kind = FETCH_PIECES;
	fetch->next_piece = first;
	fetch->end_piece = end;
	fetch->pieces_left = end - first;
}

static struct fetch *new_fetch(struct job *job, int64_t offset, int64_t length)
{
	struct fetch *fetch = xcalloc(1, sizeof *fetch);
	fetch->job = job;
	fetch->range = (struct store_range){ job->place.location.data, offset, length };
	return fetch;
}

/* Slabs are whole runs of the chunk's bytes, so the slower axes are cut first. */
static struct shape slab_shape(const struct array *array)
{
	struct shape slab = array->chunks;
	for (int position = 0; position < slab.rank; position++) {
		int64_t *size = &slab.size[array_stored_axis(array, position)], whole = *size;
		*size = 1;
		int64_t step_bytes = shape_bytes(&slab, array->dtype.bytes);
		if (step_bytes <= SLAB_BYTES) {
			*size = MIN(whole, SLAB_BYTES / step_bytes);
			break;
		}
	}
	return slab;
}

/* Of a chunk stored as it is, only the stretch from the first selected item to the last is read. */
static struct fetch *plan_raw(const struct task *task, struct job *job, int64_t chunk_bytes)
{
	const struct array *array = &task->source->array;
	struct region chunk, slab;
	struct selection within;
	job->is_raw = true;
	job->piece_shape = slab_shape(array);
	select_within(task, job, &within);
	struct shape grid = shape_grid(&array->chunks, &job->piece_shape);
	for (struct chunk_walk walk = { &within, &job->piece_shape }; chunk_walk_next(&walk);) {
		int64_t corner[MAX_RANK], items_before = 0;
		for (int position = 0; position < grid.rank; position++) {
			int axis = array_stored_axis(array, position);
			corner[axis] = walk.index[axis] * job->piece_shape.size[axis];
			items_before = items_before * array->chunks.size[axis] + corner[axis];
		}
		region_find(&slab, array, &within, corner, &job->piece_shape);
		*array_push(&job->pieces) =
			(struct piece){ piece_number(&grid, walk.index),
					job->place.offset +
						items_before * (int64_t)array->dtype.bytes +
						slab.from_offset,
					region_from_end(&slab) - slab.from_offset };
	}
	region_find(&chunk, array, task->selection, job->origin, &array->chunks);
	int64_t length = region_from_end(&chunk) - chunk.from_offset;
	struct fetch *fetch = new_fetch(job, job->place.offset + chunk.from_offset, length);
	if (length == chunk_bytes && job->place.length == STORE_TO_END)
		fetch->range.length = STORE_TO_END;
	else if (task->result && region_is_one_run(&chunk) && !array->dtype.big_endian)
		fetch->range.into = task->result + chunk.to_offset;
	return fetch;
}

/* If every inner chunk in the array's bounds is needed, the index is not worth a round trip. */
static bool wants_whole_shard(const struct task *task, const struct job *job)
{
	const struct array *array = &task->source->array;
	struct selection within;
	select_within(task, job, &within);
	for (int axis = 0; axis < within.rank; axis++) {
		const struct span *span = &within.axes[axis];
		int64_t inner = job->piece_shape.size[axis];
		int64_t size =
			MIN(array->chunks.size[axis], array->shape.size[axis] - job->origin[axis]);
		int64_t last = span->start + (span->count - 1) * span->step;
		if (span->start >= inner || last / inner != (size - 1) / inner ||
		    (span->count > 1 && span->step > inner))
			return false;
	}
	return job->is_remote &&
	       shape_bytes(&array->chunks, array->dtype.bytes) <= MOST_WHOLE_SHARD_BYTES;
}

static struct fetch *plan_index(const struct task *task, struct job *job)
{
	const struct shard_layout *layout = task->source->shards;
	int64_t index_bytes = shard_index_bytes(layout, &task->source->array.chunks);
	job->piece_shape = layout->inner;
	bool whole = wants_whole_shard(task, job);
	struct fetch *fetch = new_fetch(job, whole || layout->index_at_start ? 0 : -index_bytes,
					whole ? STORE_TO_END : index_bytes);
	fetch->kind = whole ? FETCH_SHARD : FETCH_INDEX;
	fetch->range.most_bytes = MAX_CHUNK_BYTES; /* A shard may hold any amount of unused room. */
	return fetch;
}

struct fetch *plan_job(const struct task *task, struct job *job)
{
	const struct chunked_array *source = task->source;
	const struct chunk_place *place = &job->place;
	int64_t chunk_bytes = shape_bytes(&source->array.chunks, source->array.dtype.bytes);
	bool stored = place->kind == CHUNK_STORED;
	struct fetch *fetch;
	job->is_remote = stored && location_is_remote(buffer_text(&place->location));
	job->piece_shape = source->array.chunks;
	if (stored && source->shards) {
		fetch = plan_index(task, job);
		fetch->range.may_be_missing = place->may_be_missing;
		return fetch;
	}
	if (stored && !source->codecs.count &&
	    (place->length == STORE_TO_END ? !place->may_be_short : place->length == chunk_bytes)) {
		fetch = plan_raw(task, job, chunk_bytes);
	} else {
		*array_push(&job->pieces) =
			(struct piece){ 0, place->offset,
					place->kind == CHUNK_MISSING ? PIECE_MISSING
								     : place->length };
		fetch = new_fetch(job, place->offset, place->length);
	}
	fetch->range.location = stored ? buffer_text(&place->location) : NULL;
	fetch->range.may_be_missing = place->may_be_missing;
	fetch->range.most_bytes = most_stored_bytes(source, &source->array.chunks);
	cover_pieces(fetch, 0, job->pieces.count);
	return fetch;
}

static int by_offset(const void *a, const void *b)
{
	const struct piece *one = a, *other = b;
	if ((one->length == PIECE_MISSING) != (other->length == PIECE_MISSING))
		return one->length == PIECE_MISSING ? 1 : -1;
	return (one->offset > other->offset) - (one->offset < other->offset);
}

static int list_inner_chunks(const struct task *task, struct job *job, struct bytes stored_index,
			     int64_t shard_bytes, struct error *err)
{
	const struct chunked_array *source = task->source;
	struct shard_index index;
	struct selection within;
	if (shard_index_parse(&index, source->shards, &source->array.chunks, stored_index,
			      shard_bytes, most_stored_bytes(source, &job->piece_shape), err) < 0)
		return -1;
	select_within(task, job, &within);
	for (struct chunk_walk walk = { &within, &job->piece_shape }; chunk_walk_next(&walk);) {
		struct piece *piece = array_push(&job->pieces);
		piece->number = piece_number(&index.grid, walk.index);
		if (shard_index_find(&index, walk.index, &piece->offset, &piece->length, err) < 0)
			return -1;
		if (piece->length < 0)
			piece->length = PIECE_MISSING;
	}
	return 0;
}

/* One fetch for each run of neighbours, and one with no I/O for all that are missing. */
static void coalesce(struct job *job, struct fetch_queue *more)
{
	array_sort(&job->pieces, by_offset);
	const struct piece *pieces = job->pieces.items;
	for (size_t first = 0, end; first < job->pieces.count; first = end) {
		int64_t start = pieces[first].offset, stop = start + pieces[first].length;
		bool missing = pieces[first].length == PIECE_MISSING;
		for (end = first + 1; end < job->pieces.count; end++) {
			int64_t next_stop = pieces[end].offset + pieces[end].length;
			if (!missing && (pieces[end].length == PIECE_MISSING ||
					 pieces[end].offset > stop + MOST_GAP_BYTES ||
					 next_stop - start > MOST_RUN_BYTES))
				break;
			stop = MAX(stop, next_stop);
		}
		struct fetch *fetch = new_fetch(job, start, stop - start);
		if (missing)
			fetch->range.location = NULL;
		cover_pieces(fetch, first, end);
		fetch_queue_push(more, fetch);
	}
}

int plan_shard(const struct task *task, struct fetch *fetch, const struct store_request *answer,
	       struct fetch_queue *more, struct error *err)
{
	const struct chunked_array *source = task->source;
	struct job *job = fetch->job;
	size_t index_bytes = (size_t)shard_index_bytes(source->shards, &source->array.chunks);
	bool whole = fetch->kind == FETCH_SHARD;
	if (answer->missing) {
		job->piece_shape = source->array.chunks;
		*array_push(&job->pieces) = (struct piece){ .length = PIECE_MISSING };
	} else if (answer->data_bytes < index_bytes) {
		return error_input(err, "cannot decode %s: it is shorter than its index",
				   job->place.location.data);
	} else {
		size_t at = source->shards->index_at_start ? 0 : answer->data_bytes - index_bytes;
		if (list_inner_chunks(task, job, (struct bytes){ answer->data + at, index_bytes },
				      whole ? (int64_t)answer->data_bytes : answer->object_bytes,
				      err) < 0)
			return error_prefix(err, "cannot decode %s", job->place.location.data);
	}
	if (whole)
		cover_pieces(fetch, 0, job->pieces.count);
	else
		coalesce(job, more);
	return 0;
}
