/*
 * Finds the array to read in a Zarr store, with as few requests as it can: one for a version 3
 * array, and one 404 before it for version 2. Groups are only opened when that finds no array.
 */
#include <dirent.h>

#include "base/text.h"
#include "cases/native/formats/format.h"
#include "cases/native/stores/location.h"
#include "cases/native/zarr/metadata.h"

#define MOST_LISTED 12
#define MOST_LISTED_DEPTH 3
#define MDIO_0_SAMPLES "data/chunked_012"

struct search {
	struct reading *reading;
	struct json_file own, group;
	struct buffer folder;  /* Of the array. */
	const cJSON *metadata; /* Of the array, once it is found. */
	bool was_refused;
	struct error refusal;
};

/*
 * Leaves file->root NULL if there is no such object. So does a refusal, which is kept for the
 * message: without the right to list a bucket, S3 answers 403 for what does not exist.
 */
static int fetch_json(struct search *search, const char *folder, const char *key,
		      struct json_file *file, struct error *err)
{
	scoped_store_request struct store_request request = { 0 };
	scoped_buffer struct buffer location = { 0 };
	location_join(&location, folder, key);
	json_file_free(file);
	struct store_range range = { location.data, 0, STORE_TO_END, ZARR_MOST_METADATA_BYTES,
				     .may_be_missing = true };
	if (store_read(search->reading->store, range, &request, err) < 0) {
		if (err->status != EXIT_BAD_INPUT || !location_is_remote(folder))
			return -1;
		if (!search->was_refused)
			search->refusal = *err;
		search->was_refused = true;
		return 0;
	}
	if (request.missing)
		return 0;
	return zarr_json_parse(file, location.data,
			       (struct bytes){ request.data, request.data_bytes }, err);
}

static void aim_at(struct search *search, const char *dataset)
{
	search->folder.length = 0;
	if (*dataset)
		location_join(&search->folder, search->reading->location, dataset);
	else
		buffer_add_text(&search->folder, search->reading->location);
}

static int try_array(struct search *search, const char *dataset, struct error *err)
{
	aim_at(search, dataset);
	if (fetch_json(search, search->folder.data, "zarr.json", &search->own, err) < 0 ||
	    (!search->own.root &&
	     fetch_json(search, search->folder.data, ".zarray", &search->own, err) < 0))
		return -1;
	search->metadata = zarr_is_group(search->own.root) ? NULL : search->own.root;
	return 0;
}

static void list_consolidated(const cJSON *group, struct strlist *names)
{
	const cJSON *member;
	cJSON_ArrayForEach(member, zarr_group_members(group)) {
		const char *key = member->string;
		if (key && text_ends_with(key, "/.zarray"))
			strlist_adopt(names, xstrndup(key, strlen(key) - strlen("/.zarray")));
		else if (key && zarr_is_group(group) && !zarr_is_group(member))
			strlist_add(names, key);
	}
}

static void list_on_disk(struct search *search, const char *name, int depth, struct strlist *names)
{
	struct dirent **entries;
	struct error ignored;
	if (try_array(search, name, &ignored) == 0 && search->metadata && *name)
		strlist_add(names, name);
	if (search->metadata || depth == MOST_LISTED_DEPTH)
		return;
	int count = scandir(location_path(search->folder.data), &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		scoped_free char *inner =
			xasprintf("%s%s%s", name, *name ? "/" : "", entries[i]->d_name);
		if (entries[i]->d_name[0] != '.')
			list_on_disk(search, inner, depth + 1, names);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

/* MDIO names its samples; otherwise a group's only array will do. NULL if it is not clear. */
static const char *default_array(const cJSON *group, const struct strlist *names)
{
	const cJSON *attributes = zarr_is_group(group)
					  ? json_get(group, "attributes")
					  : json_get(zarr_group_members(group), ".zattrs");
	const char *name = cJSON_GetStringValue(
		json_get(json_get(attributes, "attributes"), "defaultVariableName"));
	if (name)
		return name;
	if (strlist_has(names, MDIO_0_SAMPLES))
		return MDIO_0_SAMPLES;
	return names->count == 1 ? names->items[0] : NULL;
}

static int open_group(struct search *search, bool was_tried, struct strlist *names,
		      struct error *err)
{
	const char *root = search->reading->location;
	if (was_tried) {
		search->group = search->own;
		search->own = (struct json_file){ 0 };
	} else if (fetch_json(search, root, "zarr.json", &search->group, err) < 0) {
		return -1;
	}
	if (!search->group.root && fetch_json(search, root, ".zmetadata", &search->group, err) < 0)
		return -1;
	list_consolidated(search->group.root, names);
	if (!names->count && !location_is_remote(root))
		list_on_disk(search, "", 0, names);
	search->metadata = NULL;
	return 0;
}

static int complain(const struct search *search, const char *dataset, const struct strlist *names,
		    struct error *err)
{
	const char *root = search->reading->location;
	scoped_buffer struct buffer listed = { 0 };
	struct suggestion near = { .word = dataset };
	for (size_t i = 0; i < names->count; i++) {
		suggestion_offer(&near, names->items[i]);
		if (i <= MOST_LISTED)
			buffer_printf(&listed, "%s%s", i ? ", " : "it has ",
				      i < MOST_LISTED ? names->items[i] : "and more");
	}
	if (search->was_refused && !names->count)
		*err = search->refusal;
	else if (*dataset)
		error_format(
			err, EXIT_BAD_INPUT, "%s has no array '%s'; %s", root, dataset,
			suggestion_hint(&near, "", names->count ? listed.data : "check the name")
				.text);
	else if (search->group.root || names->count)
		error_format(err, EXIT_BAD_INPUT, "%s is a group: name an array with --dataset%s%s",
			     root, names->count ? "; " : "", buffer_text(&listed));
	else
		error_format(err, EXIT_BAD_INPUT,
			     "found no Zarr array at %s (no zarr.json or .zarray); check the name, "
			     "or name one inside it with --dataset",
			     root);
	return search->group.root || names->count ? -1 : FORMAT_ABSENT;
}

static int find_array(struct search *search, struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	const char *dataset = search->reading->settings->dataset;
	dataset = dataset ? dataset + strspn(dataset, "/") : "";
	if (try_array(search, dataset, err) < 0)
		return -1;
	if (search->metadata)
		return 0;
	if (open_group(search, !*dataset, &names, err) < 0)
		return -1;
	const char *usual = *dataset ? NULL : default_array(search->group.root, &names);
	dataset = usual ? usual : dataset;
	const cJSON *member = zarr_group_member(search->group.root, dataset);
	aim_at(search, dataset);
	if (member && !zarr_is_group(member))
		search->metadata = member;
	else if (usual && try_array(search, usual, err) < 0)
		return -1;
	return search->metadata ? 0 : complain(search, dataset, &names, err);
}

struct stored_array {
	struct zarr_array zarr;
	const char *folder;
};

static int locate_chunk(void *user, const int64_t *index, struct chunk_place *place,
			struct error *err)
{
	const struct stored_array *stored = user;
	scoped_buffer struct buffer key = { 0 };
	(void)err;
	zarr_add_chunk_key(&key, stored->zarr.keys, stored->zarr.source.array.shape.rank, index);
	location_join(&place->location, stored->folder, key.data);
	place->kind = CHUNK_STORED;
	place->may_be_missing = true;
	return 0;
}

static int read_zarr(struct reading *reading, struct error *err)
{
	struct search search = { reading };
	int result = find_array(&search, err);
	struct stored_array stored = { .zarr.source = { .locate = locate_chunk, .user = &stored },
				       .folder = search.folder.data };
	if (result == 0 && zarr_array_parse(&stored.zarr, search.metadata, err) < 0)
		result = error_prefix(err, "%s", stored.folder);
	json_file_free(&search.own);
	json_file_free(&search.group);
	if (result == 0)
		result = reading_measure_chunks(reading, &stored.zarr.source, err);
	zarr_array_free(&stored.zarr);
	buffer_free(&search.folder);
	return result;
}

const struct format format_zarr = { "zarr", ".zarr .mdio", .is_folder = true, .read = read_zarr };
