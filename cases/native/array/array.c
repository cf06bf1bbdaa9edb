#include "cases/native/array/array.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "cases/native/array/pages.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the native reader needs a little-endian machine"
#endif

static const struct {
	const char *name;
	char kind;
	size_t bytes;
} numbers[] = {
	{ "bool", 'b', 1 },	 { "int8", 'i', 1 },	    { "int16", 'i', 2 },
	{ "int32", 'i', 4 },	 { "int64", 'i', 8 },	    { "uint8", 'u', 1 },
	{ "uint16", 'u', 2 },	 { "uint32", 'u', 4 },	    { "uint64", 'u', 8 },
	{ "float16", 'f', 2 },	 { "float32", 'f', 4 },	    { "float64", 'f', 8 },
	{ "complex64", 'c', 8 }, { "complex128", 'c', 16 },
};

static const char *number_name(struct dtype dtype)
{
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
		if (numbers[i].kind == dtype.kind && numbers[i].bytes == dtype.bytes)
			return numbers[i].name;
	return NULL;
}

/* NumPy's array-protocol strings: "<f4", "i4", "|S12", "<M8[ns]". */
static bool parse_code(const char *text, struct dtype *dtype)
{
	const char *code = text + (*text && strchr("<>|=", *text));
	if (!*code || code[1] < '1' || code[1] > '9')
		return false;
	char *end, kind = *code;
	unsigned long bytes = strtoul(code + 1, &end, 10);
	bool is_time = kind == 'M' || kind == 'm';
	if (bytes > MAX_ITEM_BYTES || (*end && !(is_time && *end == '[')))
		return false;
	*dtype = (struct dtype){ kind, kind == 'U' ? 4 * bytes : bytes, *text == '>' };
	if (is_time)
		dtype->kind = 'i';
	return number_name(*dtype) || strchr("SUV", kind);
}

int dtype_parse(const char *text, struct dtype *dtype, struct error *err)
{
	struct suggestion near = { .word = text };
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		*dtype = (struct dtype){ numbers[i].kind, numbers[i].bytes };
		if (text_equal(text, numbers[i].name))
			return 0;
		suggestion_offer(&near, numbers[i].name);
	}
	if (parse_code(text, dtype))
		return 0;
	return error_input(
		err, "unknown type '%s'; %s", text,
		suggestion_hint(&near, "", "only types of a fixed size can be read").text);
}

struct dtype_text dtype_code(struct dtype dtype)
{
	struct dtype_text out;
	bool has_order = dtype.bytes > 1 && dtype.kind != 'S' && dtype.kind != 'V';
	snprintf(out.text, sizeof out.text, "%s%c%zu",
		 has_order ? (dtype.big_endian ? ">" : "<") : "|", dtype.kind,
		 dtype.kind == 'U' ? dtype.bytes / 4 : dtype.bytes);
	return out;
}

struct dtype_text dtype_name(struct dtype dtype)
{
	struct dtype_text out = dtype_code(dtype);
	if (number_name(dtype))
		snprintf(out.text, sizeof out.text, "%s", number_name(dtype));
	return out;
}

#define SWAP_WORDS(bits)                                                  \
	for (size_t at = 0; at + (bits) / 8 <= bytes; at += (bits) / 8) { \
		uint##bits##_t word;                                      \
		memcpy(&word, items + at, sizeof word);                   \
		word = __builtin_bswap##bits(word);                       \
		memcpy(items + at, &word, sizeof word);                   \
	}

VECTORISED static void swap_words(size_t word_bytes, uint8_t *items, size_t bytes)
{
	if (word_bytes == 2)
		SWAP_WORDS(16)
	if (word_bytes == 4)
		SWAP_WORDS(32)
	if (word_bytes == 8)
		SWAP_WORDS(64)
}

void dtype_swap(struct dtype dtype, uint8_t *items, size_t bytes)
{
	if (dtype.kind == 'U')
		swap_words(4, items, bytes);
	else if (number_name(dtype))
		swap_words(dtype.kind == 'c' ? dtype.bytes / 2 : dtype.bytes, items, bytes);
}

int64_t shape_bytes(const struct shape *shape, size_t item_bytes)
{
	int64_t bytes = (int64_t)item_bytes;
	bool empty = false; /* Its other axes must still be within the limit. */
	for (int axis = 0; axis < shape->rank; axis++) {
		int64_t size = shape->size[axis];
		empty |= size == 0;
		if (size < 0 || __builtin_mul_overflow(bytes, size ? size : 1, &bytes) ||
		    bytes > MAX_ARRAY_BYTES)
			return -1;
	}
	return empty ? 0 : bytes;
}

struct shape shape_grid(const struct shape *shape, const struct shape *chunks)
{
	struct shape grid = { shape->rank };
	for (int axis = 0; axis < shape->rank; axis++)
		grid.size[axis] = (shape->size[axis] + chunks->size[axis] - 1) / chunks->size[axis];
	return grid;
}

void shape_unravel(const struct shape *shape, int64_t number, int64_t *index)
{
	for (int axis = shape->rank - 1; axis >= 0; axis--) {
		index[axis] = number % shape->size[axis];
		number /= shape->size[axis];
	}
}

struct shape_text shape_format(const struct shape *shape)
{
	struct shape_text out = { "scalar" };
	size_t used = 0;
	for (int axis = 0; axis < shape->rank && used < sizeof out.text; axis++)
		used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
					 axis ? "×" : "", shape->size[axis]);
	return out;
}

int array_check(const struct array *array, struct error *err)
{
	if (array->dtype.bytes < 1 || array->dtype.bytes > MAX_ITEM_BYTES)
		return error_input(err, "an item must have 1 to %d bytes", MAX_ITEM_BYTES);
	if (array->chunks.rank != array->shape.rank)
		return error_input(err, "the shape has %d axes but its chunks have %d",
				   array->shape.rank, array->chunks.rank);
	if (shape_bytes(&array->shape, array->dtype.bytes) < 0)
		return error_input(err, "the shape %s exceeds the limit of 2^60 bytes",
				   shape_format(&array->shape).text);
	int64_t chunk_bytes = shape_bytes(&array->chunks, array->dtype.bytes);
	if (chunk_bytes == 0)
		return error_input(err, "chunks of %s are empty",
				   shape_format(&array->chunks).text);
	if (chunk_bytes < 0 || chunk_bytes > MAX_CHUNK_BYTES)
		return error_input(err, "chunks of %s exceed the limit of 16 GiB",
				   shape_format(&array->chunks).text);
	return 0;
}
