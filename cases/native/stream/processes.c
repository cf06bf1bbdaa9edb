/* Workers hand their parts over through shared memory, and the parent copies them into place. */
#include <string.h>
#include <sys/param.h>

#include "cases/native/array/region.h"
#include "cases/native/stream/conveyor.h"
#include "cases/native/stream/stream.h"

#define USUAL_PART_BYTES (2 << 20)

struct parts {
	const struct frame_source *source;
	const struct selection *selection;
	int64_t rows; /* Of the array, in each part. */
	int64_t first_row;
};

int64_t selection_frame_bytes(const struct selection *selection, size_t item_bytes)
{
	int64_t bytes = (int64_t)item_bytes;
	for (int axis = 1; axis < selection->rank; axis++)
		bytes *= selection->axes[axis].count;
	return bytes;
}

static struct span span_of_part(const struct parts *parts, int64_t number, int64_t *frames_before)
{
	const struct span *all = parts->selection->axes;
	struct span span = span_within(all, parts->first_row + number * parts->rows, parts->rows,
				       frames_before);
	if (all->reversed)
		*frames_before = all->count - *frames_before - span.count;
	return span;
}

static int read_part(void *user, int64_t number, struct store *store, uint8_t *out,
		     struct error *err)
{
	const struct parts *parts = user;
	struct selection part = *parts->selection;
	int64_t frames_before;
	part.axes[0] = span_of_part(parts, number, &frames_before);
	return parts->source->read(parts->source->user, &part, store, out, err);
}

/* No chunk is decoded twice, and yet every worker has a part if there are chunks enough. */
static int64_t rows_in_part(const struct array *array, const struct span *span, int64_t frame_bytes,
			    int64_t workers)
{
	int64_t frames = MAX(MIN(USUAL_PART_BYTES / frame_bytes, span->count / workers), 1);
	int64_t rows = MIN(frames * MIN(span->step, array->shape.size[0]), array->shape.size[0]);
	return roundup(rows, array->chunks.size[0]);
}

int read_in_processes(const struct frame_source *source, const struct selection *selection,
		      const struct read_settings *settings, uint8_t *result, uint64_t *sum,
		      struct error *err)
{
	const struct span *all = selection->axes;
	size_t item_bytes = source->array->dtype.bytes;
	int64_t frame_bytes = selection_frame_bytes(selection, item_bytes);
	int64_t workers = settings->stream.processes;
	if (!frame_bytes || !all->count)
		return 0;
	int64_t rows = rows_in_part(source->array, all, frame_bytes, workers);
	struct parts parts = { source, selection, rows, all->start - all->start % rows };
	struct conveyor_plan plan = {
		.items = (all->start + (all->count - 1) * all->step - parts.first_row) / rows + 1,
		.workers = workers,
		.slots = 2 * workers,
		.slot_bytes = MIN((rows - 1) / all->step + 1, all->count) * frame_bytes,
		.forks = true,
		.store_settings = &settings->store,
		.make = read_part,
		.user = &parts,
	};
	scoped_conveyor struct conveyor *conveyor = conveyor_start(&plan, err);
	for (int64_t number = 0, before; conveyor && number < plan.items; number++) {
		size_t bytes = (size_t)(span_of_part(&parts, number, &before).count * frame_bytes);
		const uint8_t *part = conveyor_take(conveyor, &(bool){ false }, err);
		if (!part)
			return -1;
		if (result)
			memcpy(result + before * frame_bytes, part, bytes);
		else
			*sum += items_sum(part, bytes, item_bytes);
		conveyor_give_back(conveyor);
	}
	return conveyor ? 0 : -1;
}
