#include "cases/native/hdf5/direct.h"

#include <string.h>

#include "cases/native/array/region.h"
#include "cases/native/stores/location.h"

/* HDF5 2.0 added the size of the buffer, which is never written here. */
#if H5_VERSION_GE(2, 0, 0)
#undef H5Dread_chunk
#define H5Dread_chunk H5Dread_chunk1
#endif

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

static struct extent corner_of(const struct shape *chunks, const int64_t *index)
{
	struct extent corner = { 0 };
	for (int axis = 0; axis < chunks->rank; axis++)
		corner.size[axis] = (hsize_t)index[axis] * (hsize_t)chunks->size[axis];
	return corner;
}

int hdf5_find_chunk(hid_t dataset, const struct shape *chunks, const int64_t *index,
		    struct chunk_place *place, struct error *err)
{
	struct extent corner = corner_of(chunks, index);
	uint8_t untouched;
	driver_note_reads(place);
	herr_t found =
		H5Dread_chunk(dataset, H5P_DEFAULT, corner.size, &place->skipped_mask, &untouched);
	driver_note_reads(NULL);
	return found < 0 ? hdf5_failure(err) : 0;
}

int hdf5_locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
		      struct error *err)
{
	const struct hdf5_dataset *dataset = user;
	const struct array *array = &dataset->source.array;
	struct extent corner = corner_of(&array->chunks, index);
	bool is_edge = false;
	for (int axis = 0; axis < array->shape.rank; axis++)
		is_edge |= (index[axis] + 1) * array->chunks.size[axis] > array->shape.size[axis];
	if (hdf5_find_chunk(dataset->id, &array->chunks, index, place, err) < 0 &&
	    (err->status == EXIT_CANNOT || !was_never_written(dataset->id, corner.size, err)))
		return error_prefix(err, "cannot find a chunk of %s", dataset->name);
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
	driver_enter(read->store);
	int result = read->source->locate(read->source->user, index, place, err);
	if (result == 0)
		driver_supply_cached(place);
	driver_leave();
	return result;
}

int hdf5_read_directly(const struct hdf5_dataset *dataset, const struct selection *selection,
		       struct store *store, uint8_t *result, uint64_t *sum, struct error *err)
{
	struct chunked_array source = dataset->source;
	source.locate = locate_in_turn;
	source.user = &(struct direct_read){ &dataset->source, store };
	return pipeline_read(&source, selection, store, dataset->settings.limits, result, sum, err);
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
