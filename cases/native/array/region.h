/* Moves the selected items of one decoded chunk to their places in the result. */
#pragma once

#include "cases/native/array/selection.h"

struct region { /* Offsets and strides are in bytes: "from" the chunk, "to" the result. */
	size_t item_bytes;
	int64_t from_offset, to_offset;
	int rank; /* At least 1. Axes that run on from each other are merged. */
	struct region_axis {
		int64_t count, from_stride, to_stride;
	} axes[MAX_RANK];
};

/*
 * What is selected in the box of shape `box` at `origin`, which is stored in the array's order.
 * Returns false if nothing is.
 */
bool region_find(struct region *region, const struct array *array,
		 const struct selection *selection, const int64_t *origin, const struct shape *box);

int64_t region_bytes(const struct region *region);
int64_t region_from_end(const struct region *region); /* Just past its last byte in the chunk. */
bool region_is_one_run(const struct region *region);  /* In the chunk and the result alike. */
/* Makes every item come from the start of the "chunk", which is then one fill value. */
void region_repeat_item(struct region *region);

/* `first` is the region's first item: the chunk plus from_offset. */
void region_copy(const struct region *region, const uint8_t *first, uint8_t *result);
uint64_t region_sum(const struct region *region, const uint8_t *first);

/*
 * The checksum of --mode chunks: the sum, modulo 2^64, of the items as unsigned little-endian words
 * of the largest size of 8, 4, 2 and 1 that divides theirs. Sums of any parts add up to the
 * whole's.
 */
uint64_t items_sum(const uint8_t *items, size_t bytes, size_t item_bytes);
