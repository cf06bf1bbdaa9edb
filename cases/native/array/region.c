#include "cases/native/array/region.h"

#include <string.h>
#include <sys/param.h>

#include "cases/native/array/pages.h"

static void add_axis(struct region *region, struct region_axis axis)
{
	if (axis.count == 1)
		return;
	struct region_axis *outer = region->rank ? &region->axes[region->rank - 1] : NULL;
	if (outer && outer->from_stride == axis.count * axis.from_stride &&
	    outer->to_stride == axis.count * axis.to_stride) {
		axis.count *= outer->count;
		region->rank--;
	}
	region->axes[region->rank++] = axis;
}

bool region_find(struct region *region, const struct array *array,
		 const struct selection *selection, const int64_t *origin, const struct shape *box)
{
	int64_t item = (int64_t)array->dtype.bytes, from[MAX_RANK] = { 0 }, to[MAX_RANK];
	int64_t from_stride = item, to_stride = item;
	for (int position = selection->rank - 1; position >= 0; position--) {
		int axis = array_stored_axis(array, position);
		from[axis] = from_stride;
		from_stride *= box->size[axis];
		to[position] = to_stride;
		to_stride *= selection->axes[position].count;
	}
	region->item_bytes = array->dtype.bytes;
	region->from_offset = region->to_offset = region->rank = 0;
	for (int axis = 0; axis < selection->rank; axis++) {
		const struct span *span = &selection->axes[axis];
		int64_t first;
		struct span part = span_within(span, origin[axis], box->size[axis], &first);
		if (!part.count)
			return false;
		region->from_offset += (part.start - origin[axis]) * from[axis];
		region->to_offset += (span->reversed ? span->count - 1 - first : first) * to[axis];
		add_axis(region, (struct region_axis){ part.count,
						       part.count > 1 ? from[axis] * span->step : 0,
						       span->reversed ? -to[axis] : to[axis] });
	}
	if (!region->rank)
		region->axes[region->rank++] = (struct region_axis){ 1, item, item };
	return true;
}

int64_t region_bytes(const struct region *region)
{
	int64_t bytes = (int64_t)region->item_bytes;
	for (int axis = 0; axis < region->rank; axis++)
		bytes *= region->axes[axis].count;
	return bytes;
}

int64_t region_from_end(const struct region *region)
{
	int64_t end = region->from_offset + (int64_t)region->item_bytes;
	for (int axis = 0; axis < region->rank; axis++)
		end += (region->axes[axis].count - 1) * region->axes[axis].from_stride;
	return end;
}

bool region_is_one_run(const struct region *region)
{
	int64_t item = (int64_t)region->item_bytes;
	return region->rank == 1 && region->axes[0].from_stride == item &&
	       region->axes[0].to_stride == item;
}

void region_repeat_item(struct region *region)
{
	region->from_offset = 0;
	for (int axis = 0; axis < region->rank; axis++)
		region->axes[axis].from_stride = 0;
}

struct row_cursor {
	int64_t from, to, index[MAX_RANK];
};

static inline bool next_row(const struct region *region, struct row_cursor *row)
{
	for (int i = region->rank - 2; i >= 0; i--) {
		const struct region_axis *axis = &region->axes[i];
		bool more = ++row->index[i] < axis->count;
		int64_t steps = more ? 1 : 1 - axis->count;
		row->from += steps * axis->from_stride;
		row->to += steps * axis->to_stride;
		if (more)
			return true;
		row->index[i] = 0;
	}
	return false;
}

/* Inlined with a constant size, so that each copy is one move. */
static inline void copy_items(uint8_t *to, const uint8_t *from, struct region_axis axis,
			      size_t item_bytes)
{
	for (int64_t i = 0; i < axis.count; i++)
		memcpy(to + i * axis.to_stride, from + i * axis.from_stride, item_bytes);
}

static inline void copy_row(uint8_t *to, const uint8_t *from, struct region_axis axis, size_t item)
{
	if (axis.from_stride == (int64_t)item && axis.to_stride == (int64_t)item)
		memcpy(to, from, (size_t)axis.count * item);
	else if (item == 1)
		copy_items(to, from, axis, 1);
	else if (item == 2)
		copy_items(to, from, axis, 2);
	else if (item == 4)
		copy_items(to, from, axis, 4);
	else if (item == 8)
		copy_items(to, from, axis, 8);
	else
		copy_items(to, from, axis, item);
}

void region_copy(const struct region *region, const uint8_t *first, uint8_t *result)
{
	struct row_cursor row = { .to = region->to_offset };
	do
		copy_row(result + row.to, first + row.from, region->axes[region->rank - 1],
			 region->item_bytes);
	while (next_row(region, &row));
}

uint64_t region_sum(const struct region *region, const uint8_t *first)
{
	struct region_axis axis = region->axes[region->rank - 1];
	size_t item = region->item_bytes;
	struct row_cursor row = { 0 };
	uint64_t sum = 0;
	if (axis.from_stride == 0)
		return items_sum(first, item, item) * ((uint64_t)region_bytes(region) / item);
	do {
		if (axis.from_stride == (int64_t)item)
			sum += items_sum(first + row.from, (size_t)axis.count * item, item);
		else
			for (int64_t i = 0; i < axis.count; i++)
				sum += items_sum(first + row.from + i * axis.from_stride, item,
						 item);
	} while (next_row(region, &row));
	return sum;
}

/*
 * Narrow words are added up in narrow lanes, for as long as those cannot overflow. One core reads
 * memory half as fast again from four places at once as from one.
 */
#define SUM_WORDS(word_type, lane_type)                                                           \
	for (size_t at = 0; at < bytes;) {                                                        \
		typedef word_type __attribute__((aligned(1), may_alias)) loose_word;              \
		const loose_word *words = (const loose_word *)(items + at);                       \
		size_t count = MIN((bytes - at) / sizeof(word_type), 65536), quarter = count / 4; \
		lane_type part = 0;                                                               \
		for (size_t i = 0; i < quarter; i++)                                              \
			part += (lane_type)words[i] + words[quarter + i] +                        \
				words[2 * quarter + i] + words[3 * quarter + i];                  \
		for (size_t i = 4 * quarter; i < count; i++)                                      \
			part += words[i];                                                         \
		sum += part;                                                                      \
		at += count * sizeof(word_type);                                                  \
	}

VECTORISED uint64_t items_sum(const uint8_t *items, size_t bytes, size_t item_bytes)
{
	uint64_t sum = 0;
	if (item_bytes % 8 == 0)
		SUM_WORDS(uint64_t, uint64_t)
	else if (item_bytes % 4 == 0)
		SUM_WORDS(uint32_t, uint64_t)
	else if (item_bytes % 2 == 0)
		SUM_WORDS(uint16_t, uint32_t)
	else
		SUM_WORDS(uint8_t, uint32_t)
	return sum;
}
