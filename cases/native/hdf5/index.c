/*
 * A dataset is stored in the first of these ways that suits it:
 *   - spelt out as JSON, if its items are strings of any length, references or records;
 *   - inline, if it is small, so that opening the file needs nothing but the index;
 *   - as a reference for each chunk;
 *   - as a link to the HDF5 file, if Zarr cannot decode its chunks or has no such type.
 */
#include "cases/native/hdf5/index.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/base64.h"
#include "base/text.h"
#include "cases/native/hdf5/dataset.h"
#include "cases/native/hdf5/json.h"
#include "cases/native/hdf5/types.h"
#include "cases/native/references/writer.h"
#include "cases/native/zarr/metadata.h"

#define MOST_INLINE_ITEMS 999	/* As LINDI. */
#define MOST_INLINE_BYTES 65536 /* Any compact dataset fits. */
#define MOST_SPELT_ITEMS 1000000
#define MOST_CHUNKS 20000000
#define RUN_BYTES (4 << 20)
#define MOST_CUT_SEARCH 16
#define FLETCHER_BYTES 4
#define JSON_FILTER                                                                                \
	"{\"id\":\"json2\",\"encoding\":\"utf-8\",\"ensure_ascii\":true,\"allow_nan\":true,"       \
	"\"check_circular\":true,\"indent\":null,\"separators\":[\",\",\":\"],\"skipkeys\":false," \
	"\"sort_keys\":true,\"strict\":true}"
#define UNSUITED 1 /* Beside 0 and -1: this way of storing does not suit the dataset. */

struct indexer {
	struct hdf5_file *file;
	struct store *store;
	struct index_writer writer;
	/* Of the member in hand. */
	const char *path;
	struct buffer attributes; /* Each is followed by a comma. */
};

static void add_sizes(struct buffer *out, const struct shape *shape)
{
	for (int axis = 0; axis < shape->rank; axis++)
		buffer_printf(out, "%c%" PRId64, axis ? ',' : '[', shape->size[axis]);
	buffer_add_text(out, shape->rank ? "]" : "[1]"); /* LINDI has no scalars but by _SCALAR. */
}

static struct shape one_chunk(struct shape shape)
{
	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] = MAX(shape.size[axis], 1);
	return shape;
}

/* With null, Zarr leaves a missing chunk's items undefined; objects and links miss none. */
static void add_fill(struct buffer *out, const struct indexer *indexer, hid_t dataset,
		     const struct array *array)
{
	if (strchr("biufc", array->dtype.kind)) {
		hdf5_add_fill(out, indexer->file, dataset);
	} else if (array->fill) {
		buffer_add_char(out, '"');
		base64_encode(out, array->fill, array->dtype.bytes);
		buffer_add_char(out, '"');
	} else {
		buffer_add_text(out, "null");
	}
}

/* A dtype of kind O stands for objects, as in NumPy. */
static void describe(struct indexer *indexer, hid_t dataset, const struct array *array,
		     const char *filters)
{
	scoped_buffer struct buffer json = { 0 };
	buffer_add_text(&json, "{\"zarr_format\":2,\"order\":\"C\",\"compressor\":null,\"shape\":");
	add_sizes(&json, &array->shape);
	buffer_add_text(&json, ",\"chunks\":");
	add_sizes(&json, &array->chunks);
	buffer_printf(&json, ",\"dtype\":\"%s\",\"filters\":",
		      array->dtype.kind == 'O' ? "|O" : dtype_code(array->dtype).text);
	buffer_printf(&json, *filters ? "[%s],\"fill_value\":" : "null%s,\"fill_value\":", filters);
	add_fill(&json, indexer, dataset, array);
	buffer_add_char(&json, '}');
	index_writer_text(&indexer->writer, indexer->path, ".zarray", json.data);
}

static void add_only_chunk(struct indexer *indexer, const struct shape *shape, struct bytes bytes)
{
	scoped_buffer struct buffer key = { 0 };
	zarr_add_chunk_key(&key, (struct zarr_keys){ .separator = '.' }, shape->rank,
			   (int64_t[MAX_RANK]){ 0 });
	if (shape_bytes(shape, 1))
		index_writer_bytes(&indexer->writer, indexer->path, key.data, bytes);
}

static void add_field_types(struct buffer *out, hid_t type)
{
	buffer_add_text(out, "\"_COMPOUND_DTYPE\":[");
	for (int i = 0; i < H5Tget_nmembers(type); i++) {
		scoped_hid hid_t member = H5Tget_member_type(type, (unsigned)i);
		char *name = H5Tget_member_name(type, (unsigned)i);
		struct dtype dtype;
		bool is_plain = hdf5_describe_type(member, &dtype) && dtype.kind != 'V';
		buffer_add_text(out, i ? ",[" : "[");
		json_add_string(out, text_or_empty(name));
		buffer_printf(out, ",\"%s\"]",
			      is_plain				      ? dtype_name(dtype).text
			      : H5Tget_class(member) == H5T_REFERENCE ? "<REFERENCE>"
								      : "object");
		H5free_memory(name);
	}
	buffer_add_text(out, "],");
}

/* numcodecs' JSON codec has a chunk's values, and then its type and shape, in one list. */
static int spell_out(struct indexer *indexer, hid_t dataset, hid_t type, const struct shape *shape,
		     struct error *err)
{
	scoped_buffer struct buffer json = { 0 };
	struct array array = { { 'O' }, *shape, one_chunk(*shape) };
	buffer_add_text(&json, shape->rank ? "" : "[");
	if (hdf5_check_external_storage(dataset, err) < 0)
		return UNSUITED;
	if (hdf5_add_values(&json, indexer->file, dataset, err) < 0 || hdf5_check_ignored(err) < 0)
		return -1;
	buffer_set_length(&json, json.length - (shape->rank > 0));
	buffer_add_text(&json, ",\"|O\",");
	add_sizes(&json, shape);
	buffer_add_char(&json, ']');
	if (H5Tget_class(type) == H5T_COMPOUND)
		add_field_types(&indexer->attributes, type);
	describe(indexer, dataset, &array, JSON_FILTER);
	add_only_chunk(indexer, shape, (struct bytes){ (uint8_t *)json.data, json.length });
	return 0;
}

static int add_inline(struct indexer *indexer, struct hdf5_dataset *dataset, struct error *err)
{
	struct array array = dataset->source.array;
	size_t bytes = (size_t)shape_bytes(&array.shape, array.dtype.bytes);
	scoped_free uint8_t *items = xmalloc(bytes + 1);
	struct selection all;
	if (selection_parse(&all, NULL, &array.shape, err) < 0 ||
	    hdf5_dataset_read(dataset, &all, indexer->store, items, NULL, err) < 0)
		return -1;
	array.chunks = one_chunk(array.shape);
	array.dtype.big_endian = false;
	describe(indexer, dataset->id, &array, "");
	add_only_chunk(indexer, &array.shape, (struct bytes){ items, bytes });
	return 0;
}

/*
 * LINDI pads every short chunk, and then fails on a checksum after compression. zlib has its own,
 * so there the checksum is left out of the references. Returns how many bytes that takes off each.
 */
static int64_t drop_second_checksum(struct codec_chain *chain)
{
	const struct codec_step *end = chain->steps + chain->count;
	if (chain->count < 2 || end[-1].codec->hdf5_id != H5Z_FILTER_FLETCHER32 ||
	    end[-2].codec->hdf5_id != H5Z_FILTER_DEFLATE)
		return 0;
	chain->count--;
	return FLETCHER_BYTES;
}

/* False if numcodecs lacks one of them. Decoding needs no setting but the shuffle's. */
static bool add_filters(struct buffer *out, const struct codec_chain *chain)
{
	for (size_t i = 0; i < chain->count; i++) {
		const struct codec_step *step = &chain->steps[i];
		if (text_equal(step->codec->name, "bitshuffle"))
			return false;
		buffer_printf(out, "%s{\"id\":\"%s\"", i ? "," : "", step->codec->name);
		if (step->codec->hdf5_id == H5Z_FILTER_SHUFFLE)
			buffer_printf(out, ",\"elementsize\":%zu", step->item_bytes);
		buffer_add_char(out, '}');
	}
	return true;
}

/* Zarr has no short last chunk, so contiguous rows are cut only where they divide evenly. */
static struct shape cut_evenly(const struct array *array)
{
	struct shape chunks = array->shape;
	int64_t rows = chunks.size[0], row_bytes = shape_bytes(&chunks, array->dtype.bytes) / rows;
	int64_t wanted = MIN(MAX(RUN_BYTES / row_bytes, 1), rows);
	for (int64_t size = wanted; size && size >= wanted / MOST_CUT_SEARCH; size--)
		if (rows % size == 0) {
			chunks.size[0] = size;
			break;
		}
	return chunks;
}

static int add_chunk(struct indexer *indexer, const struct chunked_array *source,
		     const int64_t *index, int64_t dropped_bytes, struct error *err)
{
	struct chunk_place place = { 0 };
	scoped_buffer struct buffer key = { 0 };
	int result = source->locate(source->user, index, &place, err);
	if (result == 0 && place.skipped_mask && source->codecs.count)
		result = UNSUITED;
	if (result == 0 && place.kind == CHUNK_STORED) {
		zarr_add_chunk_key(&key, (struct zarr_keys){ .separator = '.' },
				   source->array.shape.rank, index);
		if (text_equal(place.location.data, indexer->file->location))
			place.location.length = 0;
		place.length -= MIN(dropped_bytes, place.length);
		index_writer_range(&indexer->writer, indexer->path, key.data, &place);
	}
	chunk_place_free(&place);
	return result;
}

static int add_references(struct indexer *indexer, struct hdf5_dataset *dataset, struct error *err)
{
	struct array *array = &dataset->source.array;
	scoped_buffer struct buffer filters = { 0 };
	size_t length_before = indexer->writer.text.length;
	int64_t dropped_bytes = drop_second_checksum(&dataset->source.codecs);
	if (!dataset->is_chunked && array->shape.rank)
		array->chunks = cut_evenly(array);
	struct shape grid = shape_grid(&array->shape, &array->chunks);
	int64_t count = shape_bytes(&grid, 1), index[MAX_RANK];
	if (!dataset->source.locate || !add_filters(&filters, &dataset->source.codecs) ||
	    count > MOST_CHUNKS || array_check(array, err) < 0)
		return UNSUITED;
	describe(indexer, dataset->id, array, buffer_text(&filters));
	for (int64_t number = 0; number < count; number++) {
		shape_unravel(&grid, number, index);
		int result = add_chunk(indexer, &dataset->source, index, dropped_bytes, err);
		if (result) {
			buffer_set_length(&indexer->writer.text, length_before);
			return result;
		}
	}
	return 0;
}

/* The one chunk has the wrong size, so that a reader that ignores the link fails on it. */
static void add_link(struct indexer *indexer, hid_t dataset, struct array array)
{
	static const char notice[] = "this array is read through its _EXTERNAL_ARRAY_LINK";
	struct buffer *out = &indexer->attributes;
	array.chunks = one_chunk(array.shape);
	describe(indexer, dataset, &array, array.dtype.kind == 'O' ? JSON_FILTER : "");
	add_only_chunk(indexer, &array.shape, (struct bytes){ (uint8_t *)notice, strlen(notice) });
	buffer_add_text(out, "\"_EXTERNAL_ARRAY_LINK\":{\"link_type\":\"hdf5_dataset\",\"url\":");
	json_add_string(out, indexer->writer.url);
	buffer_add_text(out, ",\"name\":");
	json_add_string(out, indexer->path);
	buffer_add_text(out, "},");
	warn_user("Zarr cannot decode '%s', so it is only linked: LINDI and netbench will read it, "
		  "but not fsspec",
		  indexer->path);
}

static int add_plain_dataset(struct indexer *indexer, const struct array *array, struct error *err)
{
	scoped_hdf5_dataset struct hdf5_dataset dataset = { 0 };
	struct dataset_settings settings = { METHOD_LIBRARY, .cache_bytes = -1 };
	if (hdf5_dataset_open(&dataset, indexer->file, indexer->path, settings, err) < 0)
		return err->status == EXIT_BAD_INPUT ? UNSUITED : -1;
	bool is_few = shape_bytes(&array->shape, 1) <= MOST_INLINE_ITEMS;
	if ((is_few || !dataset.source.locate) &&
	    shape_bytes(&array->shape, array->dtype.bytes) <= MOST_INLINE_BYTES)
		return add_inline(indexer, &dataset, err);
	return add_references(indexer, &dataset, err);
}

static int add_dataset(struct indexer *indexer, hid_t dataset, struct error *err)
{
	scoped_hid hid_t type = hdf5_memory_type(dataset);
	scoped_hid hid_t space = H5Dget_space(dataset);
	struct array array = { .shape = hdf5_describe_space(space) };
	int64_t items = shape_bytes(&array.shape, 1);
	int result = UNSUITED;
	if (!hdf5_describe_type(type, &array.dtype) ||
	    (array.dtype.kind == 'V' && H5Tget_class(type) == H5T_COMPOUND))
		array.dtype.kind = 'O';
	if (!array.shape.rank)
		buffer_add_text(&indexer->attributes, "\"_SCALAR\":true,");
	/* To Zarr, an item such as a long double or a small array would be meaningless bytes. */
	bool has_zarr_type = array.dtype.kind != 'V' || H5Tget_class(type) == H5T_OPAQUE;
	if (array.dtype.kind == 'O' && items >= 0 && items <= MOST_SPELT_ITEMS)
		result = spell_out(indexer, dataset, type, &array.shape, err);
	else if (array.dtype.kind != 'O' && has_zarr_type)
		result = add_plain_dataset(indexer, &array, err);
	if (result == UNSUITED)
		add_link(indexer, dataset, array);
	return result < 0 ? -1 : 0;
}

static int add_member(struct indexer *indexer, const struct hdf5_member *member,
		      struct contents *contents, struct error *err)
{
	struct buffer *attributes = &indexer->attributes;
	indexer->path = member->path;
	attributes->length = 0;
	buffer_add_char(attributes, '{');
	if (member->kind == MEMBER_LINK) {
		buffer_add_text(attributes, "\"_SOFT_LINK\":{\"path\":");
		json_add_string(attributes, member->target);
		buffer_add_text(attributes, "},");
	} else {
		scoped_hid hid_t object = hdf5_member_open(indexer->file, member, err);
		if (object < 0 ||
		    hdf5_add_attributes(attributes, indexer->file, object, &contents->attributes,
					err) < 0 ||
		    (member->kind == MEMBER_DATASET && add_dataset(indexer, object, err) < 0))
			return error_prefix(err, "cannot index '/%s'", member->path);
		++*(member->kind == MEMBER_GROUP ? &contents->groups : &contents->datasets);
	}
	if (member->kind != MEMBER_DATASET)
		index_writer_text(&indexer->writer, member->path, ".zgroup", "{\"zarr_format\":2}");
	if (attributes->length > 1) {
		attributes->data[attributes->length - 1] = '}';
		index_writer_text(&indexer->writer, member->path, ".zattrs", attributes->data);
	}
	return 0;
}

int hdf5_write_index(struct hdf5_file *file, const char *url, struct store *store, const char *path,
		     struct contents *contents, struct error *err)
{
	struct indexer indexer = { file, store };
	int result = index_writer_open(&indexer.writer, path, url, err);
	if (result == 0)
		result = hdf5_file_list(file, err);
	for (size_t i = 0; result == 0 && i < file->members.count; i++)
		result = add_member(&indexer, &file->members.items[i], contents, err);
	if (result == 0)
		result = index_writer_finish(&indexer.writer, err);
	for (size_t i = 0; result == 0 && i < file->left_out.count; i++)
		warn_user("the index leaves out '%s': its external link leads to no dataset",
			  file->left_out.items[i]);
	index_writer_free(&indexer.writer);
	buffer_free(&indexer.attributes);
	return result;
}
