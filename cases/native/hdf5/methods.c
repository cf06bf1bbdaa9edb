/* The two ways to read a dataset: H5Dread, or asking libhdf5 only where the chunks are. */
#include <pthread.h>
#include <sys/param.h>

#include "base/text.h"
#include "cases/native/array/region.h"
#include "cases/native/hdf5/dataset.h"
#include "cases/native/references/index.h"
#include "cases/native/stores/location.h"

#if H5_VERSION_GE(2, 0, 0)
#undef H5Dread_chunk
#define H5Dread_chunk H5Dread_chunk1
#endif

/* Many builds of libhdf5 are not thread-safe, and the others hold one lock just like this. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static struct store *enter_library(struct store *store)
{
	pthread_mutex_lock(&library_lock);
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* It may be a setting of each thread. */
	return driver_swap_store(store);
}

static void leave_library(struct store *before)
{
	driver_swap_store(before);
	pthread_mutex_unlock(&library_lock);
}

/* H5Dread_chunk fails alike on a chunk that was never written and on a damaged index. */
static bool was_never_written(hid_t dataset, const hsize_t *corner, const struct error *cause)
{
	haddr_t address = 0;
	hsize_t bytes;
	unsigned mask;
	if (strstr(cause->message, "chunk address isn't defined"))
		return true;
	return H5Dget_chunk_info_by_coord(dataset, corner, &mask, &address, &bytes) >= 0 &&
	       address == HADDR_UNDEF;
}

int hdf5_locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
		      struct error *err)
{
	const struct hdf5_dataset *dataset = user;
	const struct array *array = &dataset->source.array;
	hsize_t corner[MAX_RANK];
	bool is_edge = false;
	uint8_t untouched;
	for (int axis = 0; axis < array->shape.rank; axis++) {
		corner[axis] = (hsize_t)index[axis] * (hsize_t)array->chunks.size[axis];
		is_edge |= (index[axis] + 1) * array->chunks.size[axis] > array->shape.size[axis];
	}
	driver_note_reads(place);
	herr_t found =
		H5Dread_chunk(dataset->id, H5P_DEFAULT, corner, &place->skipped_mask, &untouched);
	driver_note_reads(NULL);
	if (found < 0) {
		hdf5_explain(err);
		if (!was_never_written(dataset->id, corner, err))
			return error_prefix(err, "cannot find a chunk of %s", dataset->name);
	}
	if (is_edge && dataset->has_plain_edges)
		place->skipped_mask = UINT32_MAX;
	return 0;
}

/* The last run may reach past the dataset, but only its selected items are ever read. */
int hdf5_locate_run(void *user, const int64_t *index, struct chunk_place *place, struct error *err)
{
	const struct hdf5_dataset *dataset = user;
	const struct array *array = &dataset->source.array;
	int64_t items_before = 0;
	if (dataset->offset == -1)
		return 0;
	if (dataset->offset < 0 || dataset->offset > MAX_ARRAY_BYTES)
		return error_input(err, "%s has an impossible address", dataset->name);
	for (int axis = 0; axis < array->shape.rank; axis++)
		items_before = items_before * array->shape.size[axis] +
			       index[axis] * array->chunks.size[axis];
	place->kind = CHUNK_STORED;
	buffer_add_text(&place->location, dataset->holder);
	place->offset = dataset->offset + items_before * (int64_t)array->dtype.bytes;
	place->length = shape_bytes(&array->chunks, array->dtype.bytes);
	return 0;
}

struct direct_read {
	const struct chunked_array *source;
	struct store *store;
};

static int locate_in_turn(void *user, const int64_t *index, struct chunk_place *place,
			  struct error *err)
{
	const struct direct_read *read = user;
	struct store *before = enter_library(read->store);
	int result = read->source->locate(read->source->user, index, place, err);
	leave_library(before);
	return result;
}

/* Where the selection would start in its file, going by this chunk; -1 if it is not stored so. */
static int64_t find_start(struct direct_read *read, const struct chunk_walk *walk,
			  struct chunk_place *place)
{
	const struct array *array = &read->source->array;
	int64_t origin[MAX_RANK];
	struct region region;
	struct error for_the_read_to_tell;
	for (int axis = 0; axis < array->shape.rank; axis++)
		origin[axis] = walk->index[axis] * array->chunks.size[axis];
	region_find(&region, array, walk->selection, origin, &array->chunks);
	if (!region_is_one_run(&region) ||
	    locate_in_turn(read, walk->index, place, &for_the_read_to_tell) < 0 ||
	    place->kind != CHUNK_STORED || location_is_remote(place->location.data) ||
	    place->length != shape_bytes(&array->chunks, array->dtype.bytes) ||
	    place->offset > MAX_ARRAY_BYTES)
		return -1;
	return place->offset + region.from_offset - region.to_offset;
}

bool hdf5_dataset_find(void *user, const struct selection *selection, struct store *store,
		       struct buffer *path, int64_t *offset)
{
	const struct hdf5_dataset *dataset = user;
	const struct chunked_array *source = &dataset->source;
	struct chunk_walk walk = { selection, &source->array.chunks };
	bool fits = dataset->settings.method == METHOD_DIRECT && !source->codecs.count &&
		    !source->array.dtype.big_endian;
	while (fits && chunk_walk_next(&walk)) {
		struct chunk_place place = { 0 };
		int64_t start = find_start(&(struct direct_read){ source, store }, &walk, &place);
		fits = start >= 0 && (!path->length || start == *offset);
		if (fits && !path->length)
			buffer_add_text(path, location_path(place.location.data));
		*offset = start;
		chunk_place_free(&place);
	}
	return fits && path->length;
}

struct tile { /* What one H5Dread takes. */
	struct extent start, step, count;
	struct extent place; /* Of its first item among all that are selected. */
	size_t bytes;
};

static struct tile tile_at(const struct chunk_walk *walk, size_t item_bytes)
{
	struct tile tile = { .bytes = item_bytes };
	for (int axis = 0; axis < walk->selection->rank; axis++) {
		int64_t size = walk->chunks->size[axis], first;
		struct span span = span_within(&walk->selection->axes[axis],
					       walk->index[axis] * size, size, &first);
		tile.start.size[axis] = (hsize_t)span.start;
		tile.step.size[axis] = span.count > 1 ? (hsize_t)span.step : 1;
		tile.count.size[axis] = (hsize_t)span.count;
		tile.place.size[axis] = (hsize_t)first;
		tile.bytes *= (size_t)span.count;
	}
	return tile;
}

/* `out` has the shape `room`. Unless both sides have one rank, libhdf5 goes item by item. */
static int read_tile(const struct hdf5_dataset *dataset, const struct tile *tile,
		     const struct extent *room, uint8_t *out, struct error *err)
{
	int rank = dataset->source.array.shape.rank;
	scoped_hid hid_t stored = H5Dget_space(dataset->id);
	scoped_hid hid_t memory = H5Screate_simple(rank, room->size, NULL);
	if ((rank && (H5Sselect_hyperslab(stored, H5S_SELECT_SET, tile->start.size, tile->step.size,
					  tile->count.size, NULL) < 0 ||
		      H5Sselect_hyperslab(memory, H5S_SELECT_SET, tile->place.size, NULL,
					  tile->count.size, NULL) < 0)) ||
	    H5Dread(dataset->id, dataset->type, memory, stored, H5P_DEFAULT, out) < 0)
		return hdf5_error(err, "cannot read %s", dataset->name);
	return 0;
}

static struct shape tile_shape(const struct hdf5_dataset *dataset, bool keeps_all)
{
	const struct array *array = &dataset->source.array;
	int64_t batch = dataset->settings.batch_frames;
	struct shape shape = keeps_all || batch ? array->shape : array->chunks;
	if (batch)
		shape.size[0] = MIN(batch, shape.size[0]);
	return shape;
}

static int sum_tiles(const struct hdf5_dataset *dataset, struct chunk_walk walk, uint64_t *sum,
		     struct error *err)
{
	struct dtype dtype = dataset->source.array.dtype;
	scoped_pages struct pages items = { 0 };
	while (chunk_walk_next(&walk)) {
		struct tile tile = tile_at(&walk, dtype.bytes);
		tile.place = (struct extent){ 0 };
		if (pages_reserve(&items, tile.bytes, 0, err) < 0 ||
		    read_tile(dataset, &tile, &tile.count, items.data, err) < 0)
			return -1;
		if (dtype.big_endian)
			dtype_swap(dtype, items.data, tile.bytes);
		*sum += items_sum(items.data, tile.bytes, dtype.bytes);
	}
	return 0;
}

static void reverse_blocks(uint8_t *first, size_t count, size_t block_bytes)
{
	for (uint8_t *last = first + (count - 1) * block_bytes; first < last;
	     first += block_bytes, last -= block_bytes)
		for (size_t i = 0; i < block_bytes; i++) {
			uint8_t byte = first[i];
			first[i] = last[i];
			last[i] = byte;
		}
}

static int keep_tiles(const struct hdf5_dataset *dataset, struct chunk_walk walk, uint8_t *result,
		      struct error *err)
{
	const struct selection *selection = walk.selection;
	struct dtype dtype = dataset->source.array.dtype;
	struct extent room = { 0 };
	size_t bytes = dtype.bytes;
	for (int axis = 0; axis < selection->rank; axis++)
		bytes *= room.size[axis] = (hsize_t)selection->axes[axis].count;
	while (chunk_walk_next(&walk)) {
		struct tile tile = tile_at(&walk, dtype.bytes);
		if (read_tile(dataset, &tile, &room, result, err) < 0)
			return -1;
	}
	if (dtype.big_endian)
		dtype_swap(dtype, result, bytes);
	/* A hyperslab only runs upwards. */
	size_t span_bytes = bytes;
	for (int axis = 0; bytes && axis < selection->rank; axis++) {
		size_t count = MAX(room.size[axis], 1);
		for (size_t at = 0; selection->axes[axis].reversed && at < bytes; at += span_bytes)
			reverse_blocks(result + at, count, span_bytes / count);
		span_bytes /= count;
	}
	return 0;
}

int hdf5_dataset_read(struct hdf5_dataset *dataset, const struct selection *selection,
		      struct store *store, uint8_t *result, uint64_t *sum, struct error *err)
{
	if (dataset->settings.method == METHOD_DIRECT) {
		struct chunked_array source = dataset->source;
		source.locate = locate_in_turn;
		source.user = &(struct direct_read){ &dataset->source, store };
		return pipeline_read(&source, selection, store, dataset->settings.limits, result,
				     sum, err);
	}
	struct shape tiles = tile_shape(dataset, result != NULL);
	struct chunk_walk walk = { selection, &tiles };
	struct store *before = enter_library(store);
	int outcome = result ? keep_tiles(dataset, walk, result, err)
			     : sum_tiles(dataset, walk, sum, err);
	leave_library(before);
	return outcome;
}
