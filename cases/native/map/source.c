#include "cases/native/map/source.h"

#include <sys/param.h>

static int by_start(const void *a, const void *b)
{
	const struct interval *one = a, *other = b;
	return (one->start > other->start) - (one->start < other->start);
}

void intervals_merge(interval_list *intervals)
{
	size_t kept = 0;
	array_sort(intervals, by_start);
	array_each(interval, intervals) {
		struct interval *last = kept ? &intervals->items[kept - 1] : NULL;
		if (last && interval->start <= last->end)
			last->end = MAX(last->end, interval->end);
		else
			intervals->items[kept++] = *interval;
	}
	intervals->count = kept;
}

static int64_t overlap(struct interval one, struct interval other)
{
	return MAX(MIN(one.end, other.end) - MAX(one.start, other.start), 0);
}

/* The items start with an interval each; these are in order and apart. */
static size_t first_past(const void *items, size_t count, size_t item_bytes, int64_t offset)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		const void *item = (const char *)items + middle * item_bytes;
		if (((const struct interval *)item)->end <= offset)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
#define FIRST_PAST(array, offset) \
	first_past((array)->items, (array)->count, sizeof *(array)->items, offset)

int64_t object_covered_bytes(const struct mapped_object *object, struct interval interval)
{
	const interval_list *covered = &object->covered;
	int64_t bytes = 0;
	for (size_t i = FIRST_PAST(covered, interval.start);
	     i < covered->count && covered->items[i].start < interval.end; i++)
		bytes += overlap(covered->items[i], interval);
	return bytes;
}

struct shape dataset_grid(const struct mapped_dataset *dataset)
{
	return shape_grid(&dataset->array.shape, &dataset->array.chunks);
}

void object_add_chunk(struct mapped_object *object, struct interval interval,
		      struct mapped_dataset *dataset, const int64_t *index)
{
	if (!object_covered_bytes(object, interval))
		return;
	struct shape grid = dataset_grid(dataset);
	int64_t number = 0;
	for (int axis = 0; axis < grid.rank; axis++)
		number = number * grid.size[axis] + index[axis];
	*array_push(&object->parts) = (struct part){ interval, dataset, number };
}

void object_add_metadata(struct mapped_object *object, struct interval interval)
{
	if (object_covered_bytes(object, interval))
		*array_push(&object->parts) = (struct part){ interval };
}

/* Only a damaged file has chunks that overlap. Metadata is cut to the gaps between chunks. */
static void set_parts_apart(struct mapped_object *object)
{
	interval_list metadata = { 0 };
	size_t chunks = 0;
	array_sort(&object->parts, by_start);
	array_each(part, &object->parts) {
		if (!part->dataset)
			*array_push(&metadata) = part->interval;
		else if (!chunks ||
			 part->interval.start >= object->parts.items[chunks - 1].interval.end)
			object->parts.items[chunks++] = *part;
	}
	object->parts.count = chunks;
	intervals_merge(&metadata);
	array_each(stretch, &metadata) {
		size_t next = first_past(object->parts.items, chunks, sizeof(struct part),
					 stretch->start);
		for (int64_t start = stretch->start; start < stretch->end; next++) {
			struct interval chunk = next < chunks
							? object->parts.items[next].interval
							: (struct interval){ INT64_MAX, INT64_MAX };
			if (start < chunk.start)
				array_push(&object->parts)->interval =
					(struct interval){ start, MIN(chunk.start, stretch->end) };
			start = chunk.end;
		}
	}
	array_free(&metadata);
	array_sort(&object->parts, by_start);
}

static void count(struct tally *tally, const struct interval *read, int64_t bytes)
{
	if (!bytes)
		return;
	tally->requests += tally->last_read != read;
	tally->last_read = read;
	tally->bytes += bytes;
}

static struct tally *tally_of(const struct part *part, struct mapped_source *source)
{
	return part->dataset ? &part->dataset->tally : &source->metadata;
}

static void share_read(struct mapped_object *object, const struct interval *read,
		       struct mapped_source *source, struct tally *rest)
{
	int64_t left = read->end - read->start;
	count(&source->total, read, left);
	for (size_t i = FIRST_PAST(&object->parts, read->start);
	     i < object->parts.count && object->parts.items[i].interval.start < read->end; i++) {
		struct part *part = &object->parts.items[i];
		int64_t bytes = overlap(part->interval, *read);
		count(tally_of(part, source), read, bytes);
		part->bytes += bytes;
		left -= bytes;
	}
	count(rest, read, left);
}

void object_settle(struct mapped_object *object, struct mapped_source *source, struct tally *rest)
{
	int64_t distinct = object_covered_bytes(object, (struct interval){ 0, INT64_MAX });
	set_parts_apart(object);
	array_each(read, &object->reads)
		share_read(object, read, source, rest);
	source->total.distinct_bytes += distinct;
	array_each(part, &object->parts) {
		struct interval interval = part->interval;
		int64_t covered = object_covered_bytes(object, interval);
		tally_of(part, source)->distinct_bytes += covered;
		distinct -= covered;
		if (part->dataset)
			*array_push(&part->dataset->touched) =
				(struct touched_chunk){ part->number, interval.start,
							interval.end - interval.start, part->bytes,
							covered };
	}
	rest->distinct_bytes += distinct;
	array_free(&object->parts);
	object->is_settled = true;
}

void object_free(struct mapped_object *object)
{
	array_free(&object->reads);
	array_free(&object->covered);
	array_free(&object->parts);
}

struct mapped_source *source_add(source_list *sources, const char *name, const char *format)
{
	struct mapped_source *source = xmalloc(sizeof *source);
	*source = (struct mapped_source){ xstrdup(name), format };
	return *array_push(sources) = source;
}

struct mapped_dataset *source_add_dataset(struct mapped_source *source, const char *name)
{
	struct mapped_dataset *dataset = xcalloc(1, sizeof *dataset);
	dataset->name = xstrdup(name);
	return *array_push(&source->datasets) = dataset;
}

void source_note(struct mapped_source *source, const char *note)
{
	if (!source->note)
		source->note = xstrdup(note);
}

static void dataset_free(struct mapped_dataset *dataset)
{
	free(dataset->name);
	free(dataset->type);
	free(dataset->codecs);
	array_free(&dataset->touched);
	free(dataset);
}

void sources_free(source_list *sources)
{
	array_each(source, sources) {
		array_each(dataset, &(*source)->datasets)
			dataset_free(*dataset);
		array_free(&(*source)->datasets);
		free((*source)->name);
		free((*source)->note);
		free(*source);
	}
	array_free(sources);
}
