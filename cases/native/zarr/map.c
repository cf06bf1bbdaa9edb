/*
 * A chunk's key starts with the folder of its array. The array's metadata is sought first in what
 * the run itself read, consolidated or not, since a mirror holds nothing else.
 */
#include "cases/native/zarr/map.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/url.h"
#include "cases/native/stores/location.h"
#include "cases/native/zarr/metadata.h"

#define MOST_FRUITLESS_FOLDERS 20 /* Looked into for metadata that the run did not read. */

struct folder {
	const struct mapped_object *own;	  /* Its zarr.json or .zarray, */
	const struct mapped_object *consolidated; /* and its .zmetadata, if the run read them. */
	bool has_metadata;			  /* The run read any such file in it. */
	bool is_loaded, was_probed;
	struct json_file file;
	struct mapped_source *source;	/* If it is the root of a store. */
	struct mapped_dataset *dataset; /* If it is an array. */
	struct zarr_array zarr;
};

struct mapper {
	struct store *store;
	source_list *sources;
	struct map folders; /* By name. */
	int fruitless_folders;
	struct error trouble; /* The last failure to read or to parse metadata. */
};

/* The length of a path, or of a URL without its query. */
static size_t path_length(const char *name)
{
	return strcspn(name, location_is_http(name) ? "?" : "");
}

/* Where the folder that holds name[0..length) ends; 0 if there is none. */
static size_t parent_length(const char *name, size_t length)
{
	const char *slash = memrchr(name, '/', length);
	return slash && slash > name && slash[-1] != '/' ? (size_t)(slash - name) : 0;
}

static struct folder *folder_at(struct mapper *mapper, const char *name, size_t length)
{
	struct map_entry *entry = map_put(&mapper->folders, name, length);
	return entry->value ? entry->value : (entry->value = xcalloc(1, sizeof(struct folder)));
}

static bool is_metadata(const char *name)
{
	static const char *const names[] = { "/zarr.json", "/.zarray", "/.zmetadata", "/.zattrs",
					     "/.zgroup" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (location_has_suffix(name, names[i]))
			return true;
	return false;
}

static void note_metadata(struct mapper *mapper, const struct mapped_object *object)
{
	const char *name = object->name;
	struct folder *folder = folder_at(mapper, name, parent_length(name, path_length(name)));
	folder->has_metadata = true;
	if (location_has_suffix(name, "/.zmetadata"))
		folder->consolidated = object;
	else if (location_has_suffix(name, "/zarr.json") || location_has_suffix(name, "/.zarray"))
		folder->own = object;
}

/* A store starts at the outermost folder that has metadata, or whose name says so. */
static size_t root_length(struct mapper *mapper, const char *name, size_t length)
{
	size_t root = length;
	while ((length = parent_length(name, length))) {
		const struct folder *folder = map_get(&mapper->folders, name, length);
		scoped_free char *path = xstrndup(name, length);
		if ((folder && folder->has_metadata) || location_has_suffix(path, ".zarr"))
			root = length;
	}
	return root;
}

static struct mapped_source *source_of(struct mapper *mapper, const char *name, size_t length)
{
	scoped_free char *path = xstrndup(name, root_length(mapper, name, length));
	struct folder *root = folder_at(mapper, path, strlen(path));
	return root->source ? root->source
			    : (root->source = source_add(mapper->sources, path, "Zarr"));
}

static void fetch_json(struct mapper *mapper, const char *location, struct json_file *file)
{
	scoped_store_request struct store_request answer = { 0 };
	struct store_range range = { location, 0, STORE_TO_END, ZARR_MOST_METADATA_BYTES,
				     .may_be_missing = true };
	if (store_read(mapper->store, range, &answer, &mapper->trouble) == 0 && !answer.missing &&
	    zarr_json_parse(file, location, (struct bytes){ answer.data, answer.data_bytes },
			    &mapper->trouble) < 0)
		json_file_free(file);
}

static const cJSON *load(struct mapper *mapper, struct folder *folder)
{
	const struct mapped_object *object = folder->own ? folder->own : folder->consolidated;
	if (object && !object->location)
		error_format(&mapper->trouble, EXIT_CANNOT, "%s", object->obstacle);
	else if (object && !folder->is_loaded)
		fetch_json(mapper, object->location, &folder->file);
	folder->is_loaded = true;
	return folder->file.root;
}

static const cJSON *if_array(const cJSON *metadata)
{
	return json_get(metadata, "shape") ? metadata : NULL;
}

static char *inner_name(const char *name, size_t outer_length, size_t length)
{
	char *inner = xstrndup(name + outer_length + 1, length - outer_length - 1);
	if (location_is_http(name))
		url_unescape(inner);
	return inner;
}

static const cJSON *find_in_what_was_read(struct mapper *mapper, const char *name, size_t length)
{
	struct folder *folder = map_get(&mapper->folders, name, length);
	const cJSON *found = folder ? if_array(load(mapper, folder)) : NULL;
	for (size_t outer = length; !found && (outer = parent_length(name, outer));) {
		if (!(folder = map_get(&mapper->folders, name, outer)))
			continue;
		scoped_free char *inner = inner_name(name, outer, length);
		found = if_array(zarr_group_member(load(mapper, folder), inner));
	}
	return found;
}

/* The location ends in the same key as the name. */
static const cJSON *probe(struct mapper *mapper, const struct mapped_object *chunk, size_t length)
{
	static const char *const files[] = { "zarr.json", ".zarray" };
	size_t key_length = path_length(chunk->name) - length;
	if (!chunk->location || path_length(chunk->location) < key_length ||
	    mapper->fruitless_folders == MOST_FRUITLESS_FOLDERS)
		return NULL;
	struct folder *folder = folder_at(mapper, chunk->name, length);
	if (folder->was_probed || folder->file.root)
		return NULL;
	folder->was_probed = true;
	size_t end = path_length(chunk->location);
	for (size_t i = 0; i < ARRAY_LENGTH(files) && !folder->file.root; i++) {
		scoped_free char *location =
			xasprintf("%.*s/%s%s", (int)(end - key_length), chunk->location, files[i],
				  chunk->location + end);
		fetch_json(mapper, location, &folder->file);
	}
	mapper->fruitless_folders += !folder->file.root;
	return if_array(folder->file.root);
}

static void list_codecs(const cJSON *codec, struct strlist *names)
{
	const cJSON *inner = json_get(json_get(codec, "configuration"), "codecs"), *each;
	if (inner || cJSON_IsArray(codec)) {
		cJSON_ArrayForEach(each, (inner ? inner : codec))
			list_codecs(each, names);
		return;
	}
	const cJSON *id = json_get(codec, "id"), *named = json_get(codec, "name");
	const char *name = cJSON_GetStringValue(id ? id : named ? named : codec);
	if (name && !text_equal(name, "bytes") && !text_equal(name, "transpose"))
		strlist_add(names, name);
}

static void describe(struct mapped_dataset *dataset, const struct zarr_array *zarr,
		     const cJSON *metadata)
{
	scoped_strlist struct strlist codecs = { 0 };
	list_codecs(json_get(metadata, "filters"), &codecs);
	list_codecs(json_get(metadata, "compressor"), &codecs);
	list_codecs(json_get(metadata, "codecs"), &codecs);
	dataset->codecs = codecs.count ? strlist_join(&codecs, "+") : NULL;
	dataset->array = zarr->source.array;
	dataset->is_chunked = true;
	if (zarr->source.shards) {
		dataset->shards = dataset->array.chunks;
		dataset->array.chunks = zarr->shards.inner;
	}
	if (dataset->array.dtype.kind == 'O')
		dataset->array.dtype.bytes = 0;
	else
		dataset->type = xstrdup(dtype_name(dataset->array.dtype).text);
}

static struct folder *open_array(struct mapper *mapper, const char *name, size_t length,
				 const cJSON *metadata)
{
	struct folder *folder = folder_at(mapper, name, length);
	folder->zarr = (struct zarr_array){ .only_layout = true };
	if (zarr_array_parse(&folder->zarr, metadata, &mapper->trouble) < 0)
		return NULL;
	size_t root = root_length(mapper, name, length);
	scoped_free char *inner =
		inner_name(name, root < length ? root : parent_length(name, length), length);
	folder->dataset = source_add_dataset(source_of(mapper, name, length), inner);
	describe(folder->dataset, &folder->zarr, metadata);
	return folder;
}

/* The length of the next shorter folder whose rest could be a chunk's key; 0 if there is none. */
static size_t next_candidate(const char *name, size_t length)
{
	size_t parent = parent_length(name, length);
	const char *part = name + parent + 1;
	part += *part == 'c';
	return parent && part + strspn(part, "0123456789.") >= name + length ? parent : 0;
}

/* Sets *length to that of the array's folder. An array may itself be named by a number. */
static struct folder *find_array(struct mapper *mapper, const struct mapped_object *chunk,
				 size_t *length)
{
	const char *name = chunk->name;
	size_t lengths[MAX_RANK + 1], count = 0;
	for (size_t at = path_length(name); count <= MAX_RANK && (at = next_candidate(name, at));) {
		struct folder *folder = map_get(&mapper->folders, name, at);
		*length = lengths[count++] = at;
		if (folder && folder->dataset)
			return folder;
	}
	for (int probes = 0; probes <= !chunk->is_mirrored; probes++)
		for (size_t i = count; i--;) {
			const cJSON *metadata =
				probes ? probe(mapper, chunk, lengths[i])
				       : find_in_what_was_read(mapper, name, lengths[i]);
			if (metadata)
				return open_array(mapper, name, *length = lengths[i], metadata);
		}
	return NULL;
}

static bool parse_key(const struct zarr_array *zarr, const char *key, int64_t *index)
{
	const struct array *array = &zarr->source.array;
	struct shape grid = shape_grid(&array->shape, &array->chunks);
	scoped_buffer struct buffer spelt = { 0 };
	const char *at = key;
	for (int axis = 0; axis < grid.rank; axis++) {
		char *end;
		index[axis] = strtoll(at + strcspn(at, "0123456789"), &end, 10);
		if (index[axis] >= grid.size[axis])
			return false;
		at = end;
	}
	zarr_add_chunk_key(&spelt, zarr->keys, grid.rank, index);
	return text_equal(spelt.data, key);
}

static int add_inner_chunks(struct mapper *mapper, struct mapped_object *object,
			    const struct folder *array, const int64_t *shard, struct error *err)
{
	const struct shard_layout *layout = &array->zarr.shards;
	const struct shape *shape = &array->dataset->shards;
	scoped_store_request struct store_request answer = { 0 };
	struct shape grid = dataset_grid(array->dataset);
	int64_t bytes = shard_index_bytes(layout, shape);
	struct shard_index index;
	if (!object->location)
		return error_input(err, "%s", object->obstacle);
	struct store_range range = { object->location, layout->index_at_start ? 0 : -bytes, bytes };
	if (store_read(mapper->store, range, &answer, err) < 0 ||
	    shard_index_parse(&index, layout, shape,
			      (struct bytes){ answer.data, answer.data_bytes }, answer.object_bytes,
			      MAX_ARRAY_BYTES, err) < 0)
		return -1;
	for (int64_t number = 0; number < shape_bytes(&index.grid, 1); number++) {
		int64_t inner[MAX_RANK], offset, length;
		bool is_inside = true;
		shape_unravel(&index.grid, number, inner);
		if (shard_index_find(&index, inner, &offset, &length, err) < 0)
			return -1;
		for (int axis = 0; axis < grid.rank; axis++) {
			inner[axis] += shard[axis] * index.grid.size[axis];
			is_inside &= inner[axis] < grid.size[axis];
		}
		if (is_inside && length > 0)
			object_add_chunk(object, (struct interval){ offset, offset + length },
					 array->dataset, inner);
	}
	return 0;
}

static int64_t size_of(const struct mapped_object *object)
{
	struct stat info;
	int64_t reached = object->covered.items[object->covered.count - 1].end;
	if (object->location && !location_is_remote(object->location) &&
	    stat(object->location, &info) == 0)
		return MAX(info.st_size, reached);
	return MAX(object->bytes, reached);
}

/* What looks like a chunk, in a store whose metadata cannot be had now, still belongs there. */
static void map_stray(struct mapper *mapper, struct mapped_object *object)
{
	size_t length = path_length(object->name);
	if (!mapper->trouble.status || !object->covered.count ||
	    !next_candidate(object->name, length) ||
	    root_length(mapper, object->name, length) == length)
		return;
	struct mapped_source *source = source_of(mapper, object->name, length);
	source_note(source, mapper->trouble.message);
	object_settle(object, source, &source->unidentified);
}

static void map_chunk(struct mapper *mapper, struct mapped_object *object)
{
	size_t length = 0;
	int64_t index[MAX_RANK] = { 0 };
	struct error err;
	const struct folder *array = find_array(mapper, object, &length);
	scoped_free char *key =
		array ? inner_name(object->name, length, path_length(object->name)) : NULL;
	if (!array || !parse_key(&array->zarr, key, index)) {
		map_stray(mapper, object);
		return;
	}
	struct mapped_source *source = source_of(mapper, object->name, length);
	struct tally *rest = &source->metadata;
	if (!object->covered.count) {
		array->dataset->absent_chunks += object->is_absent && !array->dataset->shards.rank;
	} else if (!array->dataset->shards.rank) {
		object_add_chunk(object, (struct interval){ 0, size_of(object) }, array->dataset,
				 index);
	} else if (add_inner_chunks(mapper, object, array, index, &err) < 0) {
		source_note(source, err.message);
		rest = &source->unidentified;
	}
	object_settle(object, source, rest);
}

void zarr_map(object_list *objects, struct store *store, source_list *sources)
{
	struct mapper mapper = { store, sources };
	array_each(object, objects)
		if (is_metadata(object->name) && object->covered.count)
			note_metadata(&mapper, object);
	array_each(object, objects) {
		const char *name = object->name;
		if (!is_metadata(name)) {
			map_chunk(&mapper, object);
		} else if (object->covered.count) {
			struct mapped_source *source =
				source_of(&mapper, name, parent_length(name, path_length(name)));
			object_settle(object, source, &source->metadata);
		}
	}
	for (struct map_entry *entry = NULL; (entry = map_next(&mapper.folders, entry));) {
		struct folder *folder = entry->value;
		json_file_free(&folder->file);
		free(folder);
	}
	map_free(&mapper.folders);
}
