/* Any text as an index from a server: it is refused, or leads only to remote locations. */
#include "cases/native/references/array.h"
#include "cases/native/stores/location.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_place(int result, struct chunk_place *place)
{
	if (result == 0 && place->kind == CHUNK_STORED &&
	    (!location_is_remote(place->location.data) || place->offset < 0))
		abort();
	chunk_place_free(place);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped_index struct index index = { "http://server.invalid/folder/a.json?token=1" };
	scoped_indexed_array struct indexed_array array = { &index };
	struct chunk_place place = { 0 };
	struct error err;
	if (index_parse(&index, (struct bytes){ data, size }, &err) < 0)
		return 0;
	for (struct map_entry *entry = NULL; (entry = map_next(&index.references, entry));)
		check_place(index_look_up(&index, entry->key, &place, &err), &place);
	index_walk(&index, NULL, &(struct contents){ 0 }, &err);
	if (indexed_array_open(&array, "x", &err) < 0)
		return 0;
	if (array.link_path && !location_is_remote(array.link_location.data))
		abort();
	if (!array.link_path)
		check_place(
			array.zarr.source.locate(&array, (int64_t[MAX_RANK]){ 0 }, &place, &err),
			&place);
	return 0;
}
