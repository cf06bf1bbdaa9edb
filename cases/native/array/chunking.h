/* What a slice costs under a shape of chunks, and a shape under which it costs little. No I/O. */
#pragma once

#include "cases/native/array/selection.h"

struct chunk_cost {
	double chunks;	     /* That hold some of the slice. */
	double items;	     /* In those chunks, */
	double items_inside; /* and without what reaches past the array's edge. */
};
struct chunk_cost chunking_cost(const struct selection *slice, const struct shape *shape,
				const struct shape *chunks);
/*
 * The same for an array that is stored in C order without chunks, counting ranges as chunks. A
 * range goes on across any gap that is too small to be worth another request.
 */
struct chunk_cost contiguous_cost(const struct selection *slice, const struct array *array);

/* The slice must select something. */
struct shape chunking_propose(const struct selection *slice, const struct array *array);
