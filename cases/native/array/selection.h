/* A NumPy slice of an array, and the chunks that it touches. */
#pragma once

#include "cases/native/array/array.h"

struct span { /* start, start + step, and so on: always upwards. */
	int64_t start, step, count;
	bool reversed; /* The step was negative, so the result runs the other way. */
	bool dropped;  /* It was a single index, so the result lacks this axis. */
};

struct selection {
	int rank;
	struct span axes[MAX_RANK];
};

/* Takes "0:30000,0:3" or "...,-1"; NULL selects everything. Returns 0, or -1 with err set. */
int selection_parse(struct selection *selection, const char *text, const struct shape *shape,
		    struct error *err);
struct shape selection_shape(const struct selection *selection); /* Of the result. */

/* The part of a span in [from, from + length). `*first` is how many of its items come before. */
struct span span_within(const struct span *span, int64_t from, int64_t length, int64_t *first);

/* Steps through the chunks that hold something selected, in C order. */
struct chunk_walk {
	const struct selection *selection;
	const struct shape *chunks;
	bool begun;
	int64_t index[MAX_RANK]; /* In the grid of chunks, after chunk_walk_next gave true. */
};
bool chunk_walk_next(struct chunk_walk *walk);
