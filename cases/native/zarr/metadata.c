#include "cases/native/zarr/metadata.h"

#include <inttypes.h>

#include "base/strlist.h"
#include "base/text.h"
#include "cases/native/zarr/types.h"

#define EXACT_DIGITS 15
#define V3_KEYS                                                                                  \
	"zarr_format node_type shape data_type chunk_grid chunk_key_encoding fill_value codecs " \
	"attributes storage_transformers dimension_names"

void zarr_array_free(struct zarr_array *zarr)
{
	free(take(zarr->fill));
}

/* The length of the string, number or other single character that starts here. */
static size_t token_length(const char *at, const char *end)
{
	const char *next = at + 1;
	if (*at == '"') {
		while (next < end && *next != '"')
			next += *next == '\\' && next + 1 < end ? 2 : 1;
		return (size_t)(next - at) + (next < end);
	}
	while (*at && strchr("-0123456789", *at) && next < end && *next &&
	       strchr("+-.eE0123456789", *next))
		next++;
	return (size_t)(next - at);
}

int zarr_json_parse(struct json_file *file, const char *name, struct bytes text, struct error *err)
{
	scoped_buffer struct buffer exact = { 0 };
	const char *at = (const char *)text.data, *end = at + text.length;
	for (size_t length; at < end; at += length) {
		length = token_length(at, end);
		size_t sign = *at == '-', digits = 0;
		while (sign + digits < length && at[sign + digits] >= '0' &&
		       at[sign + digits] <= '9')
			digits++;
		if (digits > EXACT_DIGITS && sign + digits == length)
			buffer_printf(&exact, "\"%.*s\"", (int)length, at);
		else
			buffer_add(&exact, at, length);
	}
	return json_file_parse(file, name, buffer_text(&exact), exact.length, err);
}

void zarr_add_chunk_key(struct buffer *out, struct zarr_keys keys, int rank, const int64_t *index)
{
	if (keys.has_prefix || !rank)
		buffer_add_char(out, keys.has_prefix ? 'c' : '0');
	for (int axis = 0; axis < rank; axis++) {
		if (axis || keys.has_prefix)
			buffer_add_char(out, keys.separator);
		buffer_printf(out, "%" PRId64, index[axis]);
	}
}

bool zarr_is_group(const cJSON *metadata)
{
	return text_equal(json_get_text(metadata, "node_type"), "group");
}

const cJSON *zarr_group_members(const cJSON *group)
{
	return json_get(zarr_is_group(group) ? json_get(group, "consolidated_metadata") : group,
			"metadata");
}

const cJSON *zarr_group_member(const cJSON *group, const char *path)
{
	scoped_free char *key = xasprintf(zarr_is_group(group) ? "%s" : "%s/.zarray", path);
	return json_get(zarr_group_members(group), key);
}

/* Version 3 names a codec, grid or key encoding by a bare string, or in an object. */
static const char *name_of(const cJSON *json)
{
	const char *name = cJSON_IsString(json) ? json->valuestring : json_get_text(json, "name");
	return text_or_empty(name);
}

static int parse_separator(struct zarr_array *zarr, const char *separator, struct error *err)
{
	if (separator && !text_equal(separator, ".") && !text_equal(separator, "/"))
		return error_input(err, "the key separator must be . or /, not '%s'", separator);
	if (separator)
		zarr->keys.separator = *separator;
	return 0;
}

static int parse_type(struct zarr_array *zarr, const cJSON *json, struct error *err)
{
	if (zarr_parse_dtype(json, &zarr->source.array.dtype, err) == 0)
		return 0;
	zarr->source.array.dtype = (struct dtype){ 'O', 1 };
	return zarr->only_layout ? 0 : -1;
}

static int add_codec(struct zarr_array *zarr, const char *name, const cJSON *configuration,
		     struct error *err)
{
	struct chunked_array *source = &zarr->source;
	if (zarr->only_layout)
		return 0;
	return codec_chain_add(&source->codecs, name, configuration, source->array.dtype, err) ? 0
											       : -1;
}

static int add_v2_codec(struct zarr_array *zarr, const cJSON *json, struct error *err)
{
	const char *id = json_get_text(json, "id");
	if (!id)
		return error_input(err, "a codec has no 'id'");
	return add_codec(zarr, id, json, err);
}

static int parse_v2(struct zarr_array *zarr, const cJSON *metadata, struct error *err)
{
	struct array *array = &zarr->source.array;
	const char *order = json_get_text(metadata, "order");
	const cJSON *filter, *filters = json_get(metadata, "filters");
	const cJSON *compressor = json_get(metadata, "compressor");
	zarr->keys.separator = '.';
	if (parse_type(zarr, json_get(metadata, "dtype"), err) < 0 ||
	    zarr_parse_shape(metadata, "chunks", &array->chunks, err) < 0 ||
	    array_check(array, err) < 0 ||
	    parse_separator(zarr, json_get_text(metadata, "dimension_separator"), err) < 0)
		return -1;
	array->transposed = text_equal(order, "F");
	if (!array->transposed && !text_equal(order, "C"))
		return error_input(err, "'order' must be C or F");
	for (int axis = 0; array->transposed && axis < array->shape.rank; axis++)
		array->order[axis] = array->shape.rank - 1 - axis;
	if (filters && !cJSON_IsArray(filters) && !cJSON_IsNull(filters))
		return error_input(err, "'filters' must be a list or null");
	cJSON_ArrayForEach(filter, filters)
		if (add_v2_codec(zarr, filter, err) < 0)
			return -1;
	return !compressor || cJSON_IsNull(compressor) ? 0 : add_v2_codec(zarr, compressor, err);
}

static int parse_transpose(struct array *array, const cJSON *configuration, struct error *err)
{
	struct shape order;
	int before[MAX_RANK];
	uint64_t seen = 0;
	if (zarr_parse_shape(configuration, "order", &order, err) < 0)
		return error_prefix(err, "transpose");
	for (int position = 0; position < order.rank; position++)
		if (order.size[position] < order.rank)
			seen |= UINT64_C(1) << order.size[position];
	if (order.rank != array->shape.rank || seen + 1 != UINT64_C(1) << order.rank)
		return error_input(err, "transpose: 'order' must name each axis once");
	memcpy(before, array->order, sizeof before);
	for (int position = 0; position < order.rank; position++)
		array->order[position] = before[order.size[position]];
	array->transposed = true;
	return 0;
}

static int parse_endian(const cJSON *configuration, bool *big_endian, struct error *err)
{
	const char *endian = json_get_text(configuration, "endian");
	*big_endian = text_equal(endian, "big");
	if (endian && !*big_endian && !text_equal(endian, "little"))
		return error_input(err, "'endian' must be little or big, not '%s'", endian);
	return 0;
}

static int parse_index_codecs(struct shard_layout *shards, const cJSON *codecs, struct error *err)
{
	const cJSON *codec;
	cJSON_ArrayForEach(codec, codecs) {
		const cJSON *configuration = json_get(codec, "configuration");
		if (text_equal(name_of(codec), "bytes")
			    ? parse_endian(configuration, &shards->index_big_endian, err) < 0
			    : !codec_chain_add(&shards->index_codecs, name_of(codec), configuration,
					       (struct dtype){ 'u', 8 }, err))
			return error_prefix(err, "a shard's index");
	}
	return 0;
}

static int parse_codecs(struct zarr_array *zarr, const cJSON *codecs, struct error *err);

static int parse_sharding(struct zarr_array *zarr, const cJSON *codec, struct error *err)
{
	const cJSON *configuration = json_get(codec, "configuration");
	const char *place = json_get_text(configuration, "index_location");
	const struct array *array = &zarr->source.array;
	struct shard_layout *shards = &zarr->shards;
	struct shape inner;
	if (zarr->source.shards || zarr->source.codecs.count || codec->next)
		return error_input(
			err, "shards that are nested, or encoded as a whole, are not supported");
	if (zarr_parse_shape(configuration, "chunk_shape", &inner, err) < 0 ||
	    parse_index_codecs(shards, json_get(configuration, "index_codecs"), err) < 0)
		return -1;
	shards->index_at_start = text_equal(place, "start");
	if (place && !shards->index_at_start && !text_equal(place, "end"))
		return error_input(err, "'index_location' must be start or end, not '%s'", place);
	/* After a transpose, the codec counts the axes in their new order. */
	shards->inner = inner;
	for (int position = 0; inner.rank == array->shape.rank && position < inner.rank; position++)
		shards->inner.size[array->order[position]] = inner.size[position];
	memcpy(shards->index_order, array->order, sizeof array->order);
	zarr->source.shards = shards;
	if (shard_check(shards, &array->chunks, err) < 0)
		return -1;
	return parse_codecs(zarr, json_get(configuration, "codecs"), err);
}

/* The pipeline turns items round last of all, so filters that work on items must expect that. */
static int parse_bytes(struct chunked_array *source, const cJSON *configuration, struct error *err)
{
	struct dtype *dtype = &source->array.dtype;
	if (parse_endian(configuration, &dtype->big_endian, err) < 0)
		return -1;
	if (dtype->big_endian && dtype->kind == 'V')
		return error_input(err, "a record with big-endian fields is not supported");
	for (size_t i = 0; i < source->codecs.count; i++) {
		struct codec_step *step = &source->codecs.steps[i];
		step->dtype.big_endian = step->stored_dtype.big_endian = dtype->big_endian;
	}
	return 0;
}

static int parse_codec(struct zarr_array *zarr, const cJSON *codec, struct error *err)
{
	struct chunked_array *source = &zarr->source;
	const cJSON *configuration = json_get(codec, "configuration");
	const char *name = name_of(codec);
	if (text_equal(name, "transpose"))
		return source->codecs.count
			       ? error_input(err,
					     "a transpose after another codec is not supported")
			       : parse_transpose(&source->array, configuration, err);
	if (text_equal(name, "bytes"))
		return parse_bytes(source, configuration, err);
	if (text_equal(name, "sharding_indexed"))
		return parse_sharding(zarr, codec, err);
	return add_codec(zarr, name, configuration, err);
}

static int parse_codecs(struct zarr_array *zarr, const cJSON *codecs, struct error *err)
{
	const cJSON *codec;
	if (!cJSON_IsArray(codecs) || !codecs->child)
		return error_input(err, "'codecs' must list at least one codec");
	cJSON_ArrayForEach(codec, codecs)
		if (parse_codec(zarr, codec, err) < 0)
			return -1;
	return 0;
}

/* A key that is not the specification's may change what the chunks mean, unless it says not. */
static int check_extensions(const cJSON *metadata, struct error *err)
{
	scoped_strlist struct strlist known = { 0 };
	const cJSON *member;
	strlist_split(&known, V3_KEYS, ' ');
	cJSON_ArrayForEach(member, metadata)
		if (!strlist_has(&known, member->string) &&
		    !cJSON_IsFalse(json_get(member, "must_understand")))
			return error_input(err, "the extension '%s' is not supported",
					   member->string);
	if (cJSON_GetArraySize(json_get(metadata, "storage_transformers")))
		return error_input(err, "storage transformers are not supported");
	return 0;
}

static int parse_v3(struct zarr_array *zarr, const cJSON *metadata, struct error *err)
{
	struct array *array = &zarr->source.array;
	const cJSON *grid = json_get(metadata, "chunk_grid");
	const cJSON *keys = json_get(metadata, "chunk_key_encoding");
	if (!text_equal(name_of(grid), "regular"))
		return error_input(err, "unknown chunk grid '%s'; only a regular one is supported",
				   name_of(grid));
	if (check_extensions(metadata, err) < 0)
		return -1;
	zarr->keys.has_prefix = text_equal(name_of(keys), "default");
	zarr->keys.separator = zarr->keys.has_prefix ? '/' : '.';
	if (!zarr->keys.has_prefix && !text_equal(name_of(keys), "v2"))
		return error_input(err, "unknown chunk key encoding '%s'", name_of(keys));
	if (parse_separator(zarr, json_get_text(json_get(keys, "configuration"), "separator"),
			    err) < 0 ||
	    parse_type(zarr, json_get(metadata, "data_type"), err) < 0 ||
	    zarr_parse_shape(json_get(grid, "configuration"), "chunk_shape", &array->chunks, err) <
		    0 ||
	    array_check(array, err) < 0)
		return -1;
	for (int axis = 0; axis < array->shape.rank; axis++)
		array->order[axis] = axis;
	return parse_codecs(zarr, json_get(metadata, "codecs"), err);
}

int zarr_array_parse(struct zarr_array *zarr, const cJSON *metadata, struct error *err)
{
	struct array *array = &zarr->source.array;
	double version = cJSON_GetNumberValue(json_get(metadata, "zarr_format"));
	if (version != 2 && version != 3)
		return error_input(err, "'zarr_format' must be 2 or 3");
	if (zarr_parse_shape(metadata, "shape", &array->shape, err) < 0 ||
	    (version == 2 ? parse_v2 : parse_v3)(zarr, metadata, err) < 0)
		return -1;
	if (zarr->only_layout)
		return 0;
	array->fill = zarr->fill = xcalloc(1, array->dtype.bytes);
	return zarr_parse_fill(json_get(metadata, "fill_value"), array->dtype, zarr->fill, err);
}
