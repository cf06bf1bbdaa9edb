#include "cases/native/zarr/types.h"

#include <errno.h>
#include <math.h>

#include "base/base64.h"
#include "base/text.h"
#include "base/units.h"

#define EXACT_LIMIT 0x1p53 /* Up to here a double holds every integer. */

static bool is_whole(const cJSON *json)
{
	return cJSON_IsNumber(json) && fabs(json->valuedouble) <= EXACT_LIMIT &&
	       json->valuedouble == floor(json->valuedouble);
}

static bool parse_sizes(const cJSON *list, struct shape *shape)
{
	const cJSON *size;
	shape->rank = 0;
	cJSON_ArrayForEach(size, list) {
		if (shape->rank == MAX_RANK || !is_whole(size) || size->valuedouble < 0)
			return false;
		shape->size[shape->rank++] = (int64_t)size->valuedouble;
	}
	return cJSON_IsArray(list);
}

int zarr_parse_shape(const cJSON *object, const char *key, struct shape *shape, struct error *err)
{
	if (parse_sizes(json_get(object, key), shape))
		return 0;
	return error_input(err,
			   "'%s' must list at most %d whole numbers, each from 0 to below 10^15",
			   key, MAX_RANK);
}

/* Each field is [name, type] or [name, type, shape], or an object with a data_type. */
static int parse_record(const cJSON *fields, struct dtype *dtype, struct error *err)
{
	const cJSON *field;
	*dtype = (struct dtype){ 'V' };
	cJSON_ArrayForEach(field, fields) {
		bool is_list = cJSON_IsArray(field);
		const cJSON *sizes = is_list ? cJSON_GetArrayItem(field, 2) : NULL;
		struct shape shape = { 0 };
		struct dtype member;
		if (zarr_parse_dtype(is_list ? cJSON_GetArrayItem(field, 1)
					     : json_get(field, "data_type"),
				     &member, err) < 0)
			return -1;
		if (member.big_endian && member.bytes > 1)
			return error_input(err, "a record with big-endian fields is not supported");
		int64_t bytes = sizes && !parse_sizes(sizes, &shape)
					? -1
					: shape_bytes(&shape, member.bytes);
		if (bytes < 0 || (dtype->bytes += (size_t)bytes) > MAX_ITEM_BYTES)
			return error_input(err, "a record exceeds the limit of %d bytes",
					   MAX_ITEM_BYTES);
	}
	return 0;
}

int zarr_parse_dtype(const cJSON *json, struct dtype *dtype, struct error *err)
{
	static const struct {
		const char *name;
		char kind;
	} sized[] = { { "null_terminated_bytes", 'S' },
		      { "fixed_length_utf32", 'U' },
		      { "raw_bytes", 'V' } };
	const cJSON *configuration = json_get(json, "configuration");
	const cJSON *length = json_get(configuration, "length_bytes");
	const char *name =
		cJSON_GetStringValue(cJSON_IsObject(json) ? json_get(json, "name") : json);
	if (cJSON_IsArray(json))
		return parse_record(json, dtype, err);
	if (!name)
		return error_input(err, "the data type is missing");
	if (text_equal(name, "structured") || text_equal(name, "struct"))
		return parse_record(json_get(configuration, "fields"), dtype, err);
	for (size_t i = 0; i < ARRAY_LENGTH(sized); i++)
		if (text_equal(name, sized[i].name) && is_whole(length) && length->valueint > 0) {
			*dtype = (struct dtype){ sized[i].kind, (size_t)length->valueint };
			return 0;
		}
	int64_t bits; /* Version 3's raw types: r8, r16 and so on. */
	if (*name == 'r' && parse_integer(name + 1, &bits) && bits > 0 && bits % 8 == 0) {
		*dtype = (struct dtype){ 'V', (size_t)bits / 8 };
		return 0;
	}
	bool is_time =
		text_equal(name, "numpy.datetime64") || text_equal(name, "numpy.timedelta64");
	return dtype_parse(is_time ? "int64" : name, dtype, err);
}

/* Rounds to the nearest, and ties to even. */
static uint16_t half_from_double(double value)
{
	uint16_t sign = signbit(value) ? 0x8000 : 0;
	double size = fabs(value);
	if (isnan(value))
		return 0x7e00;
	if (size >= 65520)
		return sign | 0x7c00;
	int exponent = size < 0x1p-14 ? -14 : ilogb(size);
	return sign | (uint16_t)(((exponent + 14) << 10) + (int)rint(ldexp(size, 10 - exponent)));
}

static bool parse_float(const cJSON *json, size_t bytes, uint8_t *item)
{
	const char *text = cJSON_GetStringValue(json);
	char *end = NULL;
	if (text && text_starts_with(text, "0x")) { /* The bits themselves. */
		uint64_t bits = strtoull(text, &end, 16);
		memcpy(item, &bits, bytes);
		return !*end;
	}
	double wide = text ? strtod(text, &end) : cJSON_GetNumberValue(json); /* Reads NaN too. */
	float narrow = (float)wide;
	uint16_t half = half_from_double(wide);
	memcpy(item, bytes == 8 ? (void *)&wide : bytes == 4 ? (void *)&narrow : &half, bytes);
	return text ? *text && !*end : cJSON_IsNumber(json);
}

static bool parse_whole(const cJSON *json, struct dtype dtype, uint8_t *item)
{
	const char *text = cJSON_GetStringValue(json);
	char *end = NULL;
	uint64_t bits = cJSON_IsTrue(json);
	errno = 0;
	if (text_equal(text, "NaT"))
		bits = (uint64_t)INT64_MIN;
	else if (text)
		bits = *text == '-' ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
	else if (is_whole(json))
		bits = (uint64_t)(int64_t)json->valuedouble;
	else if (!cJSON_IsBool(json))
		return false;
	memcpy(item, &bits, dtype.bytes);
	int64_t beyond = (int64_t)bits >> (8 * dtype.bytes - 1);
	return !errno && !(end && (*end || end == text)) && beyond >= -1 && beyond <= 1;
}

static bool parse_utf32(const char *text, size_t bytes, uint8_t *item)
{
	const uint8_t *at = (const uint8_t *)text;
	for (size_t used = 0; *at && used + 4 <= bytes; used += 4) {
		uint32_t point = *at & (*at < 0x80   ? 0x7f
					: *at < 0xe0 ? 0x1f
					: *at < 0xf0 ? 0x0f
						     : 7);
		while ((*++at & 0xc0) == 0x80)
			point = point << 6 | (*at & 0x3f);
		memcpy(item + used, &point, sizeof point);
	}
	return !*at;
}

static bool parse_byte_list(const cJSON *list, size_t bytes, uint8_t *item)
{
	const cJSON *byte;
	if ((size_t)cJSON_GetArraySize(list) != bytes)
		return false;
	cJSON_ArrayForEach(byte, list) {
		if (!is_whole(byte) || byte->valueint < 0 || byte->valueint > UINT8_MAX)
			return false;
		*item++ = (uint8_t)byte->valueint;
	}
	return true;
}

static bool parse_fill(const cJSON *json, struct dtype dtype, uint8_t *item)
{
	size_t half = dtype.bytes / 2;
	const char *text = cJSON_GetStringValue(json);
	if (dtype.kind == 'c' && cJSON_IsArray(json))
		return cJSON_GetArraySize(json) == 2 && parse_float(json->child, half, item) &&
		       parse_float(json->child->next, half, item + half);
	if (dtype.kind == 'c' || dtype.kind == 'f')
		return parse_float(json, dtype.kind == 'c' ? half : dtype.bytes, item);
	if (strchr("biu", dtype.kind))
		return parse_whole(json, dtype, item);
	if (dtype.kind == 'V' && cJSON_IsArray(json))
		return parse_byte_list(json, dtype.bytes, item);
	if (!text)
		return is_whole(json) && json->valuedouble == 0;
	return dtype.kind == 'U' ? parse_utf32(text, dtype.bytes, item)
				 : base64_decode(text, item, dtype.bytes);
}

int zarr_parse_fill(const cJSON *json, struct dtype dtype, uint8_t *item, struct error *err)
{
	if (!json || cJSON_IsNull(json) || parse_fill(json, dtype, item))
		return 0;
	scoped_free char *given = json_print(json);
	return error_input(err, "the fill value %.80s is not a valid %s", given,
			   dtype_name(dtype).text);
}
