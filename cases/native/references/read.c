/* `netbench read` on an index. Opening takes one request for JSON, and three for an archive. */
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"
#include "cases/native/hdf5/read.h"
#include "cases/native/references/array.h"
#include "cases/native/stores/location.h"

#define MOST_INDEX_BYTES (INT64_C(1) << 31)
#define INNER_NAME "lindi.json"
#define FOLDER_SUFFIX ".lindi.d"

static struct bytes bytes_of(const struct store_request *answer)
{
	return (struct bytes){ answer->data, answer->data_bytes };
}

static int fetch_member(const struct index *index, struct store *store, struct tar_member member,
			struct store_request *answer, struct error *err)
{
	if (member.length > MOST_INDEX_BYTES)
		return error_input(err, "its index exceeds the limit of %s",
				   format_bytes(MOST_INDEX_BYTES).text);
	return store_read(store,
			  (struct store_range){ index->location, member.offset, member.length },
			  answer, err);
}

/* `head` may lie in `answer`. */
static int fetch_from_archive(struct index *index, struct store *store, struct bytes head,
			      struct store_request *answer, struct error *err)
{
	struct tar_member table;
	if (tar_find_table(head, &table, err) < 0 ||
	    fetch_member(index, store, table, answer, err) < 0 ||
	    tar_parse_table(&index->tar, bytes_of(answer), err) < 0)
		return -1;
	const struct tar_member *inner = tar_find(&index->tar, INNER_NAME, err);
	return inner ? fetch_member(index, store, *inner, answer, err) : -1;
}

/* An archive is known by its content, but what is named as JSON is not looked at first. */
static int load_index(struct index *index, struct reading *reading, struct store_request *answer,
		      struct error *err)
{
	struct store_range whole = { index->location, 0, STORE_TO_END, MOST_INDEX_BYTES };
	bool looks_first = !location_has_suffix(index->location, ".json");
	if (looks_first && reading_fetch_head(reading, err) < 0)
		return -1;
	struct bytes head = bytes_of(&reading->head);
	if (!looks_first || !tar_is_lindi(head)) {
		if (store_read(reading->store, whole, answer, err) < 0)
			return -1;
		head = bytes_of(answer);
	}
	if ((tar_is_lindi(head) &&
	     fetch_from_archive(index, reading->store, head, answer, err) < 0) ||
	    index_parse(index, bytes_of(answer), err) < 0)
		return error_prefix(err, "%s", index->location);
	return 0;
}

static int read_index_at(struct reading *reading, const char *location, struct error *err)
{
	const struct read_settings *settings = reading->settings;
	scoped_store_request struct store_request text = { 0 };
	scoped_index struct index index = { location };
	scoped_indexed_array struct indexed_array array = { &index, reading->store };
	struct contents contents = { 0 };
	if (read_settings_check_hdf5(settings, reading->locations, err) < 0 ||
	    load_index(&index, reading, &text, err) < 0)
		return -1;
	if (!settings->dataset) {
		if (index_walk(&index, reading->store, &contents, err) < 0)
			return -1;
		contents_report(reading, contents, "opened");
		return 0;
	}
	if (indexed_array_open(&array, settings->dataset, err) < 0)
		return -1;
	return array.link_path
		       ? hdf5_read_linked(reading, array.link_location.data, array.link_path, err)
		       : reading_measure_chunks(reading, &array.zarr.source, err);
}

static int read_index(struct reading *reading, struct error *err)
{
	return read_index_at(reading, reading->location, err);
}

/* On a server only its name gives such a folder away: looking would cost every other a request. */
static int read_folder(struct reading *reading, struct error *err)
{
	scoped_buffer struct buffer inner = { 0 };
	struct stat info;
	location_join(&inner, reading->location, INNER_NAME);
	if (reading->settings->format || location_has_suffix(reading->location, FOLDER_SUFFIX) ||
	    (!location_is_remote(inner.data) && stat(location_path(inner.data), &info) == 0))
		return read_index_at(reading, inner.data, err);
	error_format(err, EXIT_BAD_INPUT, "%s holds no " INNER_NAME, reading->location);
	return FORMAT_ABSENT;
}

static bool claims_index(const uint8_t *head, size_t head_bytes)
{
	static const char *const signs[] = { "\"refs\"", "\".zgroup\"" };
	for (size_t i = 0; head_bytes && *head == '{' && i < ARRAY_LENGTH(signs); i++)
		if (memmem(head, head_bytes, signs[i], strlen(signs[i])))
			return true;
	return tar_is_lindi((struct bytes){ head, head_bytes });
}

const struct format format_references = { "references", ".json .lindi.tar .lindi",
					  .claims = claims_index, .read = read_index };
const struct format format_lindi_folder = { "lindi-folder", FOLDER_SUFFIX, .is_folder = true,
					    .read = read_folder };
