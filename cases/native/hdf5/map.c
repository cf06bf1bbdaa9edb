/*
 * The index of a large file is spread all through it, and a mirror holds only what was read. So
 * this walk goes on past whatever it cannot read, and asks a server for little that the run did
 * not read. That is always enough for the chunks that the run's reader wanted, since it had to
 * find them too; what a read-ahead brought may stay unidentified.
 */
#include "cases/native/hdf5/map.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "cases/native/hdf5/direct.h"
#include "cases/native/hdf5/types.h"
#include "cases/native/stores/location.h"

#define REMOTE_BLOCK_BYTES (32 << 10)
#define MOST_EXTRA_REQUESTS 200
#define MOST_CHUNKS 20000000
#define MOST_DEPTH 100

struct walk {
	struct mapped_object *object;
	struct mapped_source *source;
	struct map seen;       /* The addresses of groups and datasets. */
	struct map unreadable; /* Offsets that failed, and are not asked for again. */
	struct buffer heap;    /* What was read of the group in hand's heap of names. */
	int extra_requests;
	bool has_lost_server;
};

static bool may_fetch(void *user, int64_t offset, int64_t end)
{
	struct walk *walk = user;
	if (walk->has_lost_server || map_get(&walk->unreadable, &offset, sizeof offset))
		return false;
	return !location_is_remote(walk->object->location) || walk->object->is_mirrored ||
	       object_covered_bytes(walk->object, (struct interval){ offset, end }) ||
	       walk->extra_requests++ < MOST_EXTRA_REQUESTS;
}

static void note_failure(struct walk *walk, int64_t offset, const struct error *cause)
{
	map_put(&walk->unreadable, &offset, sizeof offset)->value = walk;
	if (walk->object->is_mirrored)
		source_note(
			walk->source,
			"the mirror lacks part of the file's index, so they could be either metadata or chunks");
	else if (walk->extra_requests > MOST_EXTRA_REQUESTS)
		source_note(
			walk->source,
			"only part of the file's index was fetched, to limit the load on the server");
	else
		source_note(walk->source, cause->message);
	walk->has_lost_server |= !walk->object->is_mirrored && cause->status == EXIT_CANNOT;
}

static void on_read(void *user, H5FD_mem_t type, int64_t offset, struct bytes bytes,
		    const struct error *failure)
{
	struct walk *walk = user;
	if (failure) {
		note_failure(walk, offset, failure);
		return;
	}
	if (type == H5FD_MEM_LHEAP)
		buffer_add(&walk->heap, bytes.data, bytes.length);
	object_add_metadata(walk->object,
			    (struct interval){ offset, offset + (int64_t)bytes.length });
}

static void note_damage(struct walk *walk, const char *path)
{
	struct error err;
	hdf5_explain(&err);
	error_prepend(&err, "cannot read '/%s'", path);
	source_note(walk->source, err.message);
}

static char *list_filters(hid_t creation)
{
	struct buffer names = { 0 };
	for (int i = 0; i < H5Pget_nfilters(creation); i++) {
		char name[40] = "";
		unsigned flags;
		struct error unknown;
		H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)i, &flags, NULL, NULL,
						 sizeof name, name, NULL);
		const struct codec *codec = codec_by_hdf5_id((unsigned)id, &unknown);
		name[strcspn(name, ";:")] = '\0';
		buffer_add_text(&names, i ? "+" : "");
		if (id == H5Z_FILTER_DEFLATE) /* As h5py and its users call it. */
			buffer_add_text(&names, "gzip");
		else if (codec || *name)
			buffer_add_text(&names, codec ? codec->name : name);
		else
			buffer_printf(&names, "filter %d", id);
	}
	return names.data;
}

static void add_stored(struct walk *walk, uint64_t offset, uint64_t bytes,
		       struct mapped_dataset *dataset, const int64_t *index)
{
	if (offset <= MAX_ARRAY_BYTES && bytes <= MAX_ARRAY_BYTES)
		object_add_chunk(walk->object,
				 (struct interval){ (int64_t)offset, (int64_t)(offset + bytes) },
				 dataset, index);
}

static void add_chunks(struct walk *walk, hid_t id, struct mapped_dataset *dataset)
{
	struct shape grid = dataset_grid(dataset);
	int64_t count = shape_bytes(&grid, 1);
	if (count > MOST_CHUNKS) {
		scoped_free char *note = xasprintf("'%s' has more chunks than the limit of %s",
						   dataset->name, format_count(MOST_CHUNKS).text);
		source_note(walk->source, note);
		return;
	}
	for (int64_t number = 0; number < count; number++) {
		struct chunk_place place = { 0 };
		struct error cause;
		int64_t index[MAX_RANK];
		shape_unravel(&grid, number, index);
		if (hdf5_find_chunk(id, &dataset->array.chunks, index, &place, &cause) == 0)
			add_stored(walk, (uint64_t)place.offset, (uint64_t)place.length, dataset,
				   index);
		chunk_place_free(&place);
	}
}

/* A compact dataset lies inside the metadata, and a virtual one in other datasets. */
static void add_dataset(struct walk *walk, hid_t id, const char *path)
{
	scoped_hid hid_t creation = H5Dget_create_plist(id);
	scoped_hid hid_t space = H5Dget_space(id);
	scoped_hid hid_t type = H5Dget_type(id);
	struct array array = { .shape = hdf5_describe_space(space) };
	H5D_layout_t layout = H5Pget_layout(creation);
	bool is_fixed = hdf5_describe_type(type, &array.dtype);
	struct extent chunks = { 0 };
	struct error err;
	if (layout == H5D_LAYOUT_ERROR)
		note_damage(walk, path);
	if ((layout != H5D_CHUNKED && layout != H5D_CONTIGUOUS) || !shape_bytes(&array.shape, 1))
		return;
	array.chunks =
		layout == H5D_CHUNKED
			? shape_of_extent(&chunks, H5Pget_chunk(creation, MAX_RANK, chunks.size))
			: shape_of_run(&array.shape, 1, 1);
	if (array_check(&array, &err) < 0) {
		error_prepend(&err, "cannot read '/%s'", path);
		source_note(walk->source, err.message);
		return;
	}
	struct mapped_dataset *dataset = source_add_dataset(walk->source, path);
	dataset->array = array;
	dataset->is_chunked = layout == H5D_CHUNKED;
	dataset->codecs = list_filters(creation);
	if (is_fixed)
		dataset->type = xstrdup(dtype_name(array.dtype).text);
	else
		dataset->array.dtype.bytes = 0;
	if (dataset->is_chunked) {
		add_chunks(walk, id, dataset);
		return;
	}
	dataset->array.chunks = array.shape;
	add_stored(walk, H5Dget_offset(id), H5Dget_storage_size(id), dataset,
		   (int64_t[MAX_RANK]){ 0 });
}

static herr_t list_name(hid_t group, const char *name, const H5L_info_t *link, void *names)
{
	(void)group, (void)link;
	strlist_add(names, name);
	return 0;
}

/*
 * A reader that looked up one name read only one path through the group's tree, so listing may
 * fail. It did read the heap of all the names, though, and each of those can be tried.
 */
static void list_group(struct walk *walk, hid_t group, const char *path, struct strlist *names)
{
	if (H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, list_name, names) < 0) {
		note_damage(walk, path);
		const char *heap = buffer_text(&walk->heap);
		for (size_t at = 0; at < walk->heap.length; at += strlen(heap + at) + 1)
			if (heap[at] && !strchr(heap + at, '/'))
				strlist_add(names, heap + at);
	}
	buffer_free(&walk->heap);
}

static void add_group(struct walk *walk, hid_t group, const char *path, int depth)
{
	scoped_strlist struct strlist names = { 0 };
	list_group(walk, group, path, &names);
	array_each(name, &names) {
		scoped_free char *inner = xasprintf("%s%s%s", path, *path ? "/" : "", *name);
		H5L_info_t link;
		if (H5Lget_info(group, *name, &link, H5P_DEFAULT) < 0) {
			note_damage(walk, inner);
			continue;
		}
		/* In every version the union starts with the address. */
		if (link.type != H5L_TYPE_HARD || map_get(&walk->seen, &link.u, sizeof(haddr_t)))
			continue;
		map_put(&walk->seen, &link.u, sizeof(haddr_t))->value = walk;
		scoped_hid hid_t member = H5Oopen(group, *name, H5P_DEFAULT);
		if (member < 0)
			note_damage(walk, inner);
		else if (H5Iget_type(member) == H5I_DATASET)
			add_dataset(walk, member, inner);
		else if (depth == MOST_DEPTH)
			source_note(walk->source, "its groups are nested too deeply");
		else if (H5Iget_type(member) == H5I_GROUP)
			add_group(walk, member, inner, depth + 1);
	}
}

static const char *name_format(hid_t file)
{
	struct error ignored;
	const char *format = H5Aexists(file, "nwb_version") > 0	    ? "NWB"
			     : H5Aexists(file, "_NCProperties") > 0 ? "netCDF-4"
								    : "HDF5";
	hdf5_explain(&ignored);
	return format;
}

static int walk_file(struct walk *walk, struct store *store, struct error *err)
{
	struct mapped_object *object = walk->object;
	struct mapped_source *source = walk->source;
	struct driver_watcher watcher = { may_fetch, on_read, walk };
	struct driver_settings settings = { object->is_mirrored ? 1 : REMOTE_BLOCK_BYTES,
					    .watcher = &watcher };
	scoped_hdf5_file struct hdf5_file file = { 0 };
	hsize_t bytes = 0;
	if (hdf5_file_open(&file, object->location, store, settings, err) < 0)
		return -1;
	if (object->bytes >= 0 && H5Fget_filesize(file.id, &bytes) >= 0 &&
	    bytes != (hsize_t)object->bytes)
		return error_input(err,
				   "it has changed since the run, from %" PRId64 " to %llu bytes",
				   object->bytes, (unsigned long long)bytes);
	add_group(walk, file.id, "", 0);
	bool is_complete = !source->note;
	source->format = name_format(file.id);
	object_settle(object, source, is_complete ? &source->metadata : &source->unidentified);
	if (!source->unidentified.bytes)
		free(take(source->note));
	return 0;
}

int hdf5_map(struct mapped_object *object, struct store *store, struct mapped_source *source,
	     struct error *err)
{
	struct walk walk = { object, source };
	int result = walk_file(&walk, store, err);
	if (result < 0)
		object->parts.count = 0;
	map_free(&walk.seen);
	map_free(&walk.unreadable);
	buffer_free(&walk.heap);
	return result;
}
