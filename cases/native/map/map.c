#include "cases/native/map/map.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/redact.h"
#include "base/text.h"
#include "cases/native/formats/format.h"
#include "cases/native/hdf5/contents.h"
#include "cases/native/hdf5/map.h"
#include "cases/native/map/slice.h"
#include "cases/native/stores/location.h"
#include "cases/native/zarr/map.h"
#include "mirror/mirror.h"

#define MOST_LIST_BYTES ((size_t)1 << 30)
#define MOST_REMOTE_FILES 100

static int64_t count_of(const cJSON *number)
{
	double value = cJSON_GetNumberValue(number);
	return value >= 0 && value <= (double)MAX_ARRAY_BYTES ? (int64_t)value : -1;
}

static int parse_object(struct mapped_object *object, const cJSON *json, struct error *err)
{
	const cJSON *reads = json_get(json, "reads");
	*object = (struct mapped_object){
		.name = json_get_text(json, "name"),
		.location = json_get_text(json, "location"),
		.obstacle = json_get_text(json, "obstacle"),
		.bytes = count_of(json_get(json, "bytes")),
		.is_absent = cJSON_IsTrue(json_get(json, "absent")),
	};
	if (!object->name || !object->location == !object->obstacle)
		return error_input(err, "an object needs a name, and a location or an obstacle");
	for (const cJSON *at = reads ? reads->child : NULL; at; at = at->next->next) {
		int64_t offset = count_of(at), bytes = count_of(at->next);
		if (offset < 0 || bytes < 0 || !at->next)
			return error_input(err,
					   "'reads' must hold pairs of an offset and a length");
		struct interval read = { offset, offset + bytes };
		*array_push(&object->reads) = *array_push(&object->covered) = read;
	}
	intervals_merge(&object->covered);
	return 0;
}

static int by_most_read(const void *a, const void *b)
{
	const struct mapped_object *one = a, *other = b;
	int64_t left = object_covered_bytes(one, (struct interval){ 0, INT64_MAX });
	int64_t right = object_covered_bytes(other, (struct interval){ 0, INT64_MAX });
	return left != right ? (left < right ? 1 : -1) : strcmp(one->name, other->name);
}

/* Returns 1 if it is, 0 if it is not, or -1. It asks for no byte that the run did not read. */
static int is_hdf5(const struct mapped_object *object, struct store *store, struct error *err)
{
	scoped_store_request struct store_request head = { 0 };
	struct interval first = object->covered.items[0];
	if (format_by_suffix(object->name) == &format_hdf5)
		return 1;
	if (!object->location)
		return error_input(err, "%s", object->obstacle);
	if (object->is_mirrored && first.start)
		return 0;
	struct store_range range = { object->location, 0,
				     object->is_mirrored ? MIN(first.end, HEAD_BYTES) : HEAD_BYTES,
				     .may_be_short = true };
	return store_read(store, range, &head, err) < 0
		       ? -1
		       : format_hdf5.claims(head.data, head.data_bytes);
}

static void map_files(object_list *objects, struct store *store, source_list *sources)
{
	int remote_files = 0;
	array_each(object, objects) {
		if (object->is_settled || !object->covered.count)
			continue;
		struct mapped_source *source = source_add(sources, object->name, NULL);
		struct error err;
		bool is_far = location_is_remote(object->name) && !object->is_mirrored;
		int found =
			is_far && ++remote_files > MOST_REMOTE_FILES
				? error_input(
					  &err,
					  "only the %d remote files from which the most was read are examined",
					  MOST_REMOTE_FILES)
				: is_hdf5(object, store, &err);
		if (found > 0 && !object->location)
			source_note(source, object->obstacle);
		else if (found < 0 || (found && hdf5_map(object, store, source, &err) < 0))
			source_note(source, err.message);
		if (!object->is_settled)
			object_settle(object, source, &source->unidentified);
	}
}

struct choice {
	const struct mapped_source *source;
	const struct mapped_dataset *dataset;
};

/* A dataset goes by any end of FILE/NAME, so that the file tells namesakes apart. */
static int choose_dataset(const source_list *sources, const char *name, struct choice *choice,
			  struct error *err)
{
	scoped_strlist struct strlist names = { 0 }, matches = { 0 };
	scoped_free char *end = xasprintf("/%s", name ? name + strspn(name, "/") : "");
	struct choice exact = { 0 };
	size_t exact_count = 0;
	array_each(source, sources)
		array_each(dataset, &(*source)->datasets) {
			if (!(*dataset)->tally.bytes)
				continue;
			scoped_free char *path =
				xasprintf("/%s/%s", (*source)->name, (*dataset)->name);
			strlist_add(&names, (*dataset)->name);
			if (name && !text_ends_with(path, end))
				continue;
			strlist_add(&matches, path + 1);
			*choice = (struct choice){ *source, *dataset };
			if (text_equal((*dataset)->name, end + 1) && !exact_count++)
				exact = *choice;
		}
	if (exact_count == 1)
		*choice = exact;
	if (matches.count == 1 || exact_count == 1)
		return 0;
	if (matches.count)
		return error_input(err,
				   "the run read %zu datasets%s; choose one, as in --dataset %s",
				   matches.count, name ? " of that name" : "", matches.items[0]);
	if (names.count)
		return contents_lack("what the run read", end + 1, &names, err);
	array_each(source, sources)
		if ((*source)->note)
			return error_input(err, "no dataset was identified in %s: %s",
					   (*source)->name, (*source)->note);
	return error_input(err, "the run read no dataset of an HDF5, NWB, netCDF-4 or Zarr file");
}

static cJSON *add_object(cJSON *list)
{
	cJSON *object = cJSON_CreateObject();
	cJSON_AddItemToArray(list, object);
	return object;
}

static void add_text(cJSON *out, const char *name, const char *text)
{
	scoped_free char *redacted = text ? redact_text(text) : NULL;
	scoped_free char *valid = text ? text_from_bytes(redacted, strlen(redacted)) : NULL;
	cJSON_AddItemToObject(out, name, valid ? cJSON_CreateString(valid) : cJSON_CreateNull());
}

static void add_tally(cJSON *out, const struct tally *tally)
{
	json_add_count(out, "requests", tally->requests);
	json_add_count(out, "bytes", tally->bytes);
	json_add_count(out, "repeated_bytes", tally->bytes - tally->distinct_bytes);
}

static int by_number(const void *a, const void *b)
{
	const struct touched_chunk *one = a, *other = b;
	return (one->number > other->number) - (one->number < other->number);
}

static void add_chunks(cJSON *list, struct mapped_dataset *dataset)
{
	struct shape grid = dataset_grid(dataset), index = grid;
	array_sort(&dataset->touched, by_number);
	array_each(chunk, &dataset->touched) {
		cJSON *out = add_object(list);
		shape_unravel(&grid, chunk->number, index.size);
		json_add_shape(out, "index", &index);
		json_add_count(out, "offset", chunk->offset);
		json_add_count(out, "stored_bytes", chunk->stored_bytes);
		json_add_count(out, "bytes", chunk->bytes);
	}
}

static void add_dataset(cJSON *out, const struct mapped_dataset *dataset)
{
	struct shape grid = dataset_grid(dataset);
	int64_t partly_read = 0;
	array_each(chunk, &dataset->touched)
		partly_read += chunk->distinct_bytes < chunk->stored_bytes;
	add_text(out, "name", dataset->name);
	json_add_shape(out, "shape", &dataset->array.shape);
	add_text(out, "type", dataset->type);
	if (dataset->is_chunked)
		json_add_shape(out, "chunks", &dataset->array.chunks);
	else
		cJSON_AddNullToObject(out, "chunks");
	if (dataset->shards.rank)
		json_add_shape(out, "shards", &dataset->shards);
	else
		cJSON_AddNullToObject(out, "shards");
	add_text(out, "codecs", dataset->codecs);
	add_tally(out, &dataset->tally);
	json_add_count(out, "chunk_count", shape_bytes(&grid, 1));
	json_add_count(out, "chunks_touched", (int64_t)dataset->touched.count);
	json_add_count(out, "chunks_partly_read", partly_read);
	json_add_count(out, "chunks_absent", dataset->absent_chunks);
}

static int by_dataset_bytes(const void *a, const void *b)
{
	const struct mapped_dataset *one = *(void *const *)a, *other = *(void *const *)b;
	int64_t more = other->tally.bytes - one->tally.bytes;
	return more ? (more > 0 ? 1 : -1) : strverscmp(one->name, other->name);
}

static int by_source_bytes(const void *a, const void *b)
{
	const struct mapped_source *one = *(void *const *)a, *other = *(void *const *)b;
	int64_t more = !one->format != !other->format ? !one->format - !other->format
						      : other->total.bytes - one->total.bytes;
	return more ? (more > 0 ? 1 : -1) : strverscmp(one->name, other->name);
}

static void add_source(cJSON *out, struct mapped_source *source, struct choice choice)
{
	add_text(out, "name", source->name);
	add_text(out, "format", source->format);
	add_text(out, "note", source->note);
	add_tally(out, &source->total);
	add_tally(cJSON_AddObjectToObject(out, "metadata"), &source->metadata);
	add_tally(cJSON_AddObjectToObject(out, "unidentified"), &source->unidentified);
	cJSON *datasets = cJSON_AddArrayToObject(out, "datasets");
	array_sort(&source->datasets, by_dataset_bytes);
	array_each(each, &source->datasets) {
		struct mapped_dataset *dataset = *each;
		if (choice.dataset ? dataset != choice.dataset
				   : !dataset->tally.bytes && !dataset->absent_chunks)
			continue;
		cJSON *entry = add_object(datasets);
		add_dataset(entry, dataset);
		if (choice.dataset)
			add_chunks(cJSON_AddArrayToObject(entry, "touched"), dataset);
	}
}

static int print_map(source_list *sources, const struct read_settings *settings, struct error *err)
{
	scoped_json cJSON *out = cJSON_CreateObject();
	cJSON *files = cJSON_AddArrayToObject(out, "files");
	struct choice choice = { 0 };
	array_sort(sources, by_source_bytes);
	if ((settings->dataset || settings->slice) &&
	    choose_dataset(sources, settings->dataset, &choice, err) < 0)
		return -1;
	array_each(source, sources)
		if (!choice.source || *source == choice.source)
			add_source(add_object(files), *source, choice);
	if (settings->slice &&
	    slice_explain(out, choice.source, choice.dataset, settings->slice, err) < 0)
		return -1;
	scoped_free char *text = json_print(out);
	puts(text);
	return 0;
}

static int map_objects(object_list *objects, const struct read_settings *settings,
		       struct mirror *mirror, struct error *err)
{
	struct store_settings store_settings = settings->store;
	source_list sources = { 0 };
	store_settings.signs_urls = true;
	store_settings.mirror = mirror;
	struct store *store = store_new(&store_settings);
	array_each(object, objects)
		object->is_mirrored = mirror && location_is_remote(object->name);
	array_sort(objects, by_most_read);
	zarr_map(objects, store, &sources);
	map_files(objects, store, &sources);
	store_free(store);
	int result = print_map(&sources, settings, err);
	sources_free(&sources);
	return result;
}

static void free_objects(object_list *objects)
{
	array_each(object, objects)
		object_free(object);
	array_free(objects);
}

int map_reads(const struct read_settings *settings, struct error *err)
{
	scoped_json_file struct json_file list = { 0 };
	__attribute__((cleanup(free_objects))) object_list objects = { 0 };
	__attribute__((cleanup(mirror_close))) struct mirror mirror = MIRROR_CLOSED;
	const cJSON *json;
	if (json_file_read(&list, settings->map, MOST_LIST_BYTES, err) < 0)
		return -1;
	cJSON_ArrayForEach(json, json_get(list.root, "objects"))
		if (parse_object(array_push(&objects), json, err) < 0)
			return json_file_locate(&list, json, err);
	const char *folder = json_get_text(list.root, "mirror");
	if (folder && mirror_open(&mirror, folder, false, err) < 0)
		return error_prefix(err,
				    "the run read through a mirror, which is needed to map it");
	return map_objects(&objects, settings, folder ? &mirror : NULL, err);
}
