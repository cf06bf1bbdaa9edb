#include "report/page/byte_depths.h"

#include <sys/param.h>

#include "record/extents.h"
#include "record/sweep.h"
#include "report/emit.h"

#define BINS 500
#define MOST_OBJECTS 200

struct object {
	const struct extent *first;
	size_t reads;
	int64_t end, size; /* How far the reads reach; the size may be UNKNOWN. */
	double distinct_bytes, repeated_bytes;
};

struct bins {
	double per_byte;
	int64_t depths[BINS];
};

/* From the extents of one object, which start at `first`. */
static struct object describe(const struct extent *first, const struct extent *limit)
{
	struct object object = { first, .size = UNKNOWN };
	for (const struct extent *at = first; at < limit && at->object == first->object; at++) {
		int64_t repeated_bytes = extent_repeated_bytes(at);
		int64_t size = access_object_bytes(at->access);
		object.reads++;
		object.end = MAX(object.end, at->end);
		object.size = MAX(object.size, size);
		object.repeated_bytes += (double)repeated_bytes;
		object.distinct_bytes += (double)(at->access->bytes - repeated_bytes);
	}
	object.size = object.size >= object.end ? object.size : UNKNOWN;
	return object;
}

/* There may be very many such objects. A file's size is not known, so its start has to do. */
static bool has_nothing_to_map(const struct object *object)
{
	if (object->first->access->source == SOURCE_FILE)
		return !object->repeated_bytes && object->distinct_bytes == (double)object->end;
	return object->reads == 1 && object->distinct_bytes == (double)object->size;
}

static int most_repeated_first(const void *a, const void *b)
{
	const struct object *left = a, *right = b;
	if (left->repeated_bytes != right->repeated_bytes)
		return left->repeated_bytes > right->repeated_bytes ? -1 : 1;
	if (left->distinct_bytes != right->distinct_bytes)
		return left->distinct_bytes > right->distinct_bytes ? -1 : 1;
	return (left->first > right->first) - (left->first < right->first);
}

/* A bin takes the depth of its most read byte, so that a small read still shows. */
static void fill_bins(void *user, double from, double to, int64_t depth)
{
	struct bins *bins = user;
	double end = fmin(to * bins->per_byte, BINS);
	for (size_t i = (size_t)(from * bins->per_byte); (double)i < end; i++)
		bins->depths[i] = MAX(bins->depths[i], depth);
}

/* Each is [first bin, bins, depth]. */
static void emit_stretches(struct buffer *out, const struct object *object)
{
	struct bins bins = { BINS / (double)MAX(object->size, object->end) };
	struct sweep sweep = { .on_stretch = fill_bins, .user = &bins };
	for (size_t i = 0; i < object->reads; i++)
		sweep_add(&sweep, (double)object->first[i].start, (double)object->first[i].end, 0);
	sweep_finish(&sweep);
	emit_open(out, "stretches", '[');
	for (size_t first = 0, end; first < BINS; first = end) {
		for (end = first; end < BINS && bins.depths[end] == bins.depths[first];)
			end++;
		if (!bins.depths[first])
			continue;
		emit_open(out, NULL, '[');
		emit_number(out, NULL, (double)first);
		emit_number(out, NULL, (double)(end - first));
		emit_number(out, NULL, (double)bins.depths[first]);
		emit_close(out, ']');
	}
	emit_close(out, ']');
}

static void emit_object(struct buffer *out, const struct object *object)
{
	emit_open(out, NULL, '{');
	emit_text(out, "name", object->first->access->name);
	emit_flag(out, "is_file", object->first->access->source == SOURCE_FILE);
	emit_number(out, "reads", (double)object->reads);
	emit_number(out, "size", object->size == UNKNOWN ? NAN : (double)object->size);
	emit_number(out, "end", (double)object->end);
	emit_number(out, "distinct_bytes", object->distinct_bytes);
	emit_number(out, "repeated_bytes", object->repeated_bytes);
	emit_stretches(out, object);
	emit_close(out, '}');
}

struct plain { /* Objects with nothing to map. */
	double count, bytes;
};

static void emit_plain(struct buffer *out, const char *key, const struct plain *plain)
{
	if (!plain->count)
		return;
	emit_open(out, key, '{');
	emit_number(out, "count", plain->count);
	emit_number(out, "bytes", plain->bytes);
	emit_close(out, '}');
}

void byte_depths_emit(struct buffer *out, const struct access_list *list)
{
	scoped_extents struct extents extents = { 0 };
	ARRAY(struct object) objects = { 0 };
	struct plain whole_objects = { 0 }, plain_files = { 0 };
	double unplaced = 0;
	array_each(access, list)
		unplaced += access->request && access->request->http_status == 206 &&
			    access->bytes && access->offset == UNKNOWN;
	extents_gather(&extents, list, EVERY_BYTE_READ);
	if (!extents.count && !unplaced)
		return;
	for (size_t i = 0; i < extents.count;) {
		struct object object = describe(&extents.items[i], extents.items + extents.count);
		struct plain *plain = object.first->access->request ? &whole_objects : &plain_files;
		i += object.reads;
		if (has_nothing_to_map(&object)) {
			plain->count++;
			plain->bytes += object.distinct_bytes;
		} else {
			*array_push(&objects) = object;
		}
	}
	array_sort(&objects, most_repeated_first);
	emit_open(out, "byte_map", '{');
	emit_number(out, "bins", BINS);
	emit_number(out, "all_objects", (double)objects.count);
	emit_open(out, "objects", '[');
	for (size_t i = 0; i < MIN(objects.count, MOST_OBJECTS); i++)
		emit_object(out, &objects.items[i]);
	emit_close(out, ']');
	emit_plain(out, "whole_objects", &whole_objects);
	emit_plain(out, "plain_files", &plain_files);
	emit_number(out, "unplaced", unplaced);
	emit_close(out, '}');
	array_free(&objects);
}
