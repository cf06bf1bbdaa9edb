/* Any metadata is refused, or describes an array whose first chunk can be worked out. */
#include "cases/native/array/region.h"
#include "cases/native/zarr/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped_json_file struct json_file file = { 0 };
	scoped_zarr_array struct zarr_array zarr = { 0 };
	const struct array *array = &zarr.source.array;
	struct selection selection;
	struct region region;
	struct error err;
	if (zarr_json_parse(&file, "zarr.json", (struct bytes){ data, size }, &err) < 0 ||
	    zarr_array_parse(&zarr, file.root, &err) < 0 ||
	    selection_parse(&selection, "...,::-3", &array->shape, &err) < 0)
		return 0;
	struct chunk_walk walk = { &selection, &array->chunks };
	if (!chunk_walk_next(&walk))
		return 0;
	for (int axis = 0; axis < array->chunks.rank; axis++)
		walk.index[axis] *= array->chunks.size[axis];
	if (!region_find(&region, array, &selection, walk.index, &array->chunks) ||
	    region_from_end(&region) > shape_bytes(&array->chunks, array->dtype.bytes) ||
	    (zarr.source.shards && shard_index_bytes(zarr.source.shards, &array->chunks) <= 0))
		abort();
	return 0;
}
