#include "cases/native/hdf5/tiles.h"

#include <string.h>
#include <sys/param.h>

#include "cases/native/array/region.h"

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

/* Fill values in its place are HDF5's rule, but would pass for a very fast read. */
static void tell_of_absent_source(struct hdf5_dataset *dataset)
{
	scoped_free char *name = driver_take_absent();
	if (!name || dataset->told_of_absent_source)
		return;
	dataset->told_of_absent_source = true;
	warn_user("%s has fill values in place of its source %s, which cannot be opened",
		  dataset->name, name);
}

/* `out` has the shape `room`. Unless both sides have one rank, libhdf5 goes item by item. */
static int read_tile(struct hdf5_dataset *dataset, const struct tile *tile,
		     const struct extent *room, uint8_t *out, struct error *err)
{
	int rank = dataset->source.array.shape.rank;
	scoped_hid hid_t stored = H5Dget_space(dataset->id);
	scoped_hid hid_t memory = H5Screate_simple(rank, room->size, NULL);
	free(driver_take_absent()); /* Numbered sources are counted by seeking one too many. */
	if ((rank && (H5Sselect_hyperslab(stored, H5S_SELECT_SET, tile->start.size, tile->step.size,
					  tile->count.size, NULL) < 0 ||
		      H5Sselect_hyperslab(memory, H5S_SELECT_SET, tile->place.size, NULL,
					  tile->count.size, NULL) < 0)) ||
	    H5Dread(dataset->id, dataset->type, memory, stored, H5P_DEFAULT, out) < 0)
		return hdf5_error(err, "cannot read %s", dataset->name);
	if (hdf5_check_ignored(err) < 0)
		return error_prefix(err, "cannot read %s", dataset->name);
	tell_of_absent_source(dataset);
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

static int sum_tiles(struct hdf5_dataset *dataset, struct chunk_walk walk, uint64_t *sum,
		     struct error *err)
{
	struct dtype dtype = dataset->source.array.dtype;
	scoped_pages struct pages items = { 0 };
	while (chunk_walk_next(&walk)) {
		struct tile tile = tile_at(&walk, dtype.bytes);
		tile.place = (struct extent){ 0 };
		if (pages_reserve(&items, tile.bytes, 0, err) < 0)
			return -1;
		if (dataset->may_leave_gaps)
			memset(items.data, 0, tile.bytes);
		if (read_tile(dataset, &tile, &tile.count, items.data, err) < 0)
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

static int keep_tiles(struct hdf5_dataset *dataset, struct chunk_walk walk, uint8_t *result,
		      struct error *err)
{
	const struct selection *selection = walk.selection;
	struct dtype dtype = dataset->source.array.dtype;
	struct extent room = { 0 };
	size_t bytes = dtype.bytes;
	for (int axis = 0; axis < selection->rank; axis++)
		bytes *= room.size[axis] = (hsize_t)selection->axes[axis].count;
	if (dataset->may_leave_gaps)
		memset(result, 0, bytes);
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

int hdf5_read_tiles(struct hdf5_dataset *dataset, const struct selection *selection,
		    struct store *store, uint8_t *result, uint64_t *sum, struct error *err)
{
	struct shape tiles = tile_shape(dataset, result != NULL);
	struct chunk_walk walk = { selection, &tiles };
	driver_enter(store);
	int outcome = result ? keep_tiles(dataset, walk, result, err)
			     : sum_tiles(dataset, walk, sum, err);
	driver_leave();
	return outcome;
}
