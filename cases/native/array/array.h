/* What an array is, whatever stores it: its type, its shape and its grid of chunks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define MAX_RANK 32
#define MAX_ITEM_BYTES 65536
#define MAX_CHUNK_BYTES (INT64_C(1) << 34)
#define MAX_ARRAY_BYTES (INT64_C(1) << 60)

struct dtype {
	char kind; /* NumPy's: b, i, u, f or c; any other, such as V or S, is plain bytes. */
	size_t bytes;
	bool big_endian; /* As stored. Whatever is read or generated is little-endian. */
};

/* Takes "uint16" or "<u2". Returns 0, or -1 with err set. */
int dtype_parse(const char *text, struct dtype *dtype, struct error *err);
struct dtype_text {
	char text[24];
};
struct dtype_text dtype_name(struct dtype dtype); /* uint16 */
struct dtype_text dtype_code(struct dtype dtype); /* <u2 */
/* Turns `bytes` of items from one byte order to the other, in place. */
void dtype_swap(struct dtype dtype, uint8_t *items, size_t bytes);

struct shape {
	int rank;
	int64_t size[MAX_RANK];
};

/* The product of the sizes and `item_bytes`; -1 past MAX_ARRAY_BYTES. */
int64_t shape_bytes(const struct shape *shape, size_t item_bytes);
/* How many chunks cover each axis. */
struct shape shape_grid(const struct shape *shape, const struct shape *chunks);
/* The index that is `number`th in C order. */
void shape_unravel(const struct shape *shape, int64_t number, int64_t *index);
struct shape_text {
	char text[200];
};
struct shape_text shape_format(const struct shape *shape); /* 256×256×64 */

struct array {
	struct dtype dtype;
	struct shape shape, chunks; /* A chunk at an edge is stored whole. */
	const uint8_t *fill;	    /* One little-endian item for missing chunks; NULL for zeros. */
	bool transposed;	    /* A chunk is not stored in C order, */
	int order[MAX_RANK];	    /* but with these axes, the slowest first. */
};

/* Checks ranks and sizes against the limits above. Returns 0, or -1 with err set. */
int array_check(const struct array *array, struct error *err);

static inline int array_stored_axis(const struct array *array, int position)
{
	return array->transposed ? array->order[position] : position;
}
