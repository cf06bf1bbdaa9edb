#include "cases/native/references/array.h"

#include "base/text.h"

#define MOST_METADATA_BYTES (64 << 20)
#define MOST_SOFT_LINKS 16 /* As libhdf5. */
#define MOST_PATH_BYTES 4096

void indexed_array_free(struct indexed_array *array)
{
	buffer_free(&array->path);
	zarr_array_free(&array->zarr);
	buffer_free(&array->link_location);
	free(take(array->link_path));
}

/* Leaves file->root NULL if there is no such key. */
static int load_key(struct index *index, struct store *store, const char *key,
		    struct json_file *file, struct error *err)
{
	__attribute__((cleanup(chunk_place_free))) struct chunk_place place = { 0 };
	scoped_store_request struct store_request request = { 0 };
	if (index_look_up(index, key, &place, err) < 0)
		return -1;
	if (place.kind == CHUNK_MISSING)
		return 0;
	struct bytes text = { (uint8_t *)buffer_text(&place.bytes), place.bytes.length };
	if (place.kind == CHUNK_STORED) {
		struct store_range range = { place.location.data, place.offset, place.length,
					     MOST_METADATA_BYTES };
		if (!store || place.length > MOST_METADATA_BYTES)
			return error_input(err, "'%s' in %s is too large to fetch", key,
					   index->location);
		if (store_read(store, range, &request, err) < 0)
			return -1;
		text = (struct bytes){ request.data, request.data_bytes };
	}
	return zarr_json_parse(file, place.location.data, text, err);
}

/* A file of the node that the first `path_bytes` of the array's path name. */
static int load_file(const struct indexed_array *array, size_t path_bytes, const char *name,
		     struct json_file *file, struct error *err)
{
	scoped_free char *key = xasprintf("%.*s%s%s", (int)path_bytes, buffer_text(&array->path),
					  path_bytes ? "/" : "", name);
	return load_key(array->index, array->store, key, file, err);
}

/* The length of the node's path, if the key is its file `name`; otherwise -1. */
static ssize_t node_of(const char *key, const char *name)
{
	const char *slash = strrchr(key, '/');
	return !text_equal(slash ? slash + 1 : key, name) ? -1 : slash ? slash - key : 0;
}

/* Returns 1 after rewriting the path through the first soft link in it, 0 with none, or -1. */
static int follow_soft_link(struct indexed_array *array, struct error *err)
{
	const char *path = buffer_text(&array->path);
	for (size_t start = 0, end; start < array->path.length; start = end + 1) {
		scoped_json_file struct json_file attributes = { 0 };
		end = start + strcspn(path + start, "/");
		if (load_file(array, end, ".zattrs", &attributes, err) < 0)
			return -1;
		const char *target = json_get_text(json_get(attributes.root, "_SOFT_LINK"), "path");
		if (!target)
			continue;
		scoped_free char *link = xstrndup(path, end);
		scoped_free char *onward = xasprintf("%s%s", target, path + end);
		scoped_free char *followed = contents_follow(link, onward);
		buffer_set_length(&array->path, 0);
		buffer_add_text(&array->path, followed);
		return 1;
	}
	return 0;
}

static int tell_of_lack(const struct index *index, const char *name, struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	for (struct map_entry *entry = NULL; (entry = map_next(&index->references, entry));)
		if (node_of(entry->key, ".zarray") > 0)
			strlist_adopt(&names,
				      xstrndup(entry->key, (size_t)node_of(entry->key, ".zarray")));
	strlist_sort(&names);
	return contents_lack(index->location, name, &names, err);
}

static int find_metadata(struct indexed_array *array, const char *name, struct json_file *metadata,
			 struct error *err)
{
	buffer_add_text(&array->path, name);
	for (int links = 0; links <= MOST_SOFT_LINKS && array->path.length <= MOST_PATH_BYTES;
	     links++) {
		if (load_file(array, array->path.length, ".zarray", metadata, err) < 0)
			return -1;
		if (metadata->root)
			return 0;
		int followed = follow_soft_link(array, err);
		if (followed <= 0)
			return followed < 0 ? -1 : tell_of_lack(array->index, name, err);
	}
	return error_input(err, "'%s' in %s is too long a path, or its soft links form a loop",
			   name, array->index->location);
}

/* LINDI cuts a contiguous dataset into chunks, and the last has only the rows that are left. */
static bool holds_last_rows(const struct chunked_array *source, const int64_t *index,
			    const struct chunk_place *place)
{
	const struct array *array = &source->array;
	struct shape rest = array->chunks;
	if (source->codecs.count || !rest.rank || (array->transposed && array->order[0] != 0))
		return false;
	rest.size[0] = array->shape.size[0] - index[0] * rest.size[0];
	int64_t bytes = place->kind == CHUNK_INLINE ? (int64_t)place->bytes.length : place->length;
	return rest.size[0] < array->chunks.size[0] &&
	       (bytes == STORE_TO_END || bytes >= shape_bytes(&rest, array->dtype.bytes));
}

static int locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
			struct error *err)
{
	struct indexed_array *array = user;
	const struct chunked_array *source = &array->zarr.source;
	scoped_buffer struct buffer key = { 0 };
	if (array->path.length)
		buffer_printf(&key, "%s/", array->path.data);
	zarr_add_chunk_key(&key, array->zarr.keys, source->array.shape.rank, index);
	if (index_look_up(array->index, key.data, place, err) < 0)
		return -1;
	place->may_be_short = holds_last_rows(source, index, place);
	return 0;
}

static int take_link(struct indexed_array *array, const cJSON *link, struct error *err)
{
	const char *url = json_get_text(link, "url"), *path = json_get_text(link, "name");
	if (!url || !path || !text_equal(json_get_text(link, "link_type"), "hdf5_dataset"))
		return error_input(err,
				   "its _EXTERNAL_ARRAY_LINK is not a link to an HDF5 dataset");
	array->link_path = xstrdup(path);
	return index_resolve(array->index, url, &array->link_location, err);
}

static int take_array(struct indexed_array *array, const cJSON *metadata, const cJSON *attributes,
		      struct error *err)
{
	struct chunked_array *source = &array->zarr.source;
	if (text_equal(json_get_text(metadata, "dtype"), "|O"))
		return error_input(err,
				   "its items are objects; only types of a fixed size can be read");
	if (zarr_array_parse(&array->zarr, metadata, err) < 0)
		return -1;
	if (source->shards)
		return error_input(err, "shards cannot be read through an index");
	if (cJSON_IsTrue(json_get(attributes, "_SCALAR")) && source->array.shape.rank == 1 &&
	    source->array.shape.size[0] == 1 && source->array.chunks.size[0] == 1)
		source->array.shape.rank = source->array.chunks.rank = 0;
	source->locate = locate_chunk;
	source->user = array;
	return 0;
}

int indexed_array_open(struct indexed_array *array, const char *name, struct error *err)
{
	scoped_json_file struct json_file metadata = { 0 };
	scoped_json_file struct json_file attributes = { 0 };
	name += strspn(name, "/");
	if (find_metadata(array, name, &metadata, err) < 0 ||
	    load_file(array, array->path.length, ".zattrs", &attributes, err) < 0)
		return -1;
	const cJSON *link = json_get(attributes.root, "_EXTERNAL_ARRAY_LINK");
	if ((link ? take_link(array, link, err)
		  : take_array(array, metadata.root, attributes.root, err)) < 0)
		return error_prefix(err, "cannot read '%s' in %s", name, array->index->location);
	return 0;
}

/* What LINDI adds is not counted, so that a file and its index give the same numbers. */
static void count_attributes(const cJSON *attributes, struct contents *contents)
{
	static const char *const added[] = { "_SOFT_LINK", "_SCALAR", "_COMPOUND_DTYPE",
					     "_EXTERNAL_ARRAY_LINK" };
	contents->attributes += cJSON_GetArraySize(attributes);
	for (size_t i = 0; i < ARRAY_LENGTH(added); i++)
		contents->attributes -= json_get(attributes, added[i]) != NULL;
	contents->groups -= json_get(attributes, "_SOFT_LINK") != NULL;
}

int index_walk(struct index *index, struct store *store, struct contents *contents,
	       struct error *err)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&index->references, entry));) {
		scoped_json_file struct json_file attributes = { 0 };
		contents->groups += node_of(entry->key, ".zgroup") >= 0;
		contents->datasets += node_of(entry->key, ".zarray") >= 0;
		if (node_of(entry->key, ".zattrs") < 0)
			continue;
		if (load_key(index, store, entry->key, &attributes, err) < 0)
			return -1;
		count_attributes(attributes.root, contents);
	}
	if (!contents->groups && !contents->datasets)
		return error_input(
			err,
			"%s is not a reference index: it has no group or array; to read it as it is, add --format bytes",
			index->location);
	return 0;
}
