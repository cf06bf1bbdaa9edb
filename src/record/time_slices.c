#include "record/time_slices.h"

#include <sys/param.h>

static double length_s(const struct time_slice *slice)
{
	return slice->end_s - slice->start_s;
}

static double blocked_s(const struct time_slice *slice)
{
	return fmax(length_s(slice) - slice->compute_s - slice->core_wait_s, 0);
}

struct time_slice *time_slices_extend(struct time_slices *slices, double end_s)
{
	if (slices->count == TIME_SLICES_MAX)
		time_slices_merge(slices, TIME_SLICES_MAX / 2);
	double start_s = slices->count ? slices->items[slices->count - 1].end_s : 0;
	struct time_slice *slice = array_push(slices);
	*slice = (struct time_slice){ start_s, fmax(end_s, start_s) };
	return slice;
}

static void add_to_slice(struct time_slice *slice, enum thread_time kind, double seconds)
{
	if (kind == TIME_ON_CORE) {
		slice->cpu_s += seconds;
		slice->compute_s = fmin(slice->compute_s + seconds, length_s(slice));
	} else {
		slice->core_wait_s += seconds;
	}
	slice->core_wait_s = fmin(slice->core_wait_s, length_s(slice) - slice->compute_s);
}

void time_slices_add(struct time_slices *slices, enum thread_time kind, double from_s, double to_s)
{
	for (size_t i = slices->count; i-- > 0 && slices->items[i].end_s > from_s;) {
		struct time_slice *slice = &slices->items[i];
		double overlap_s = fmin(slice->end_s, to_s) - fmax(slice->start_s, from_s);
		if (overlap_s > 0)
			add_to_slice(slice, kind, overlap_s);
	}
}

void time_slices_add_unseen_cpu(struct time_slices *slices, double total_cpu_s)
{
	double unseen_s = total_cpu_s, room_s = 0;
	array_each(slice, slices) {
		unseen_s -= slice->cpu_s;
		room_s += slice->turnover ? blocked_s(slice) : 0;
	}
	if (!(unseen_s > 0 && room_s > 0))
		return;
	array_each(slice, slices)
		if (slice->turnover)
			add_to_slice(slice, TIME_ON_CORE,
				     blocked_s(slice) * fmin(unseen_s / room_s, 1));
}

static void absorb(struct time_slice *slice, const struct time_slice *next)
{
	double disk_s = slice->disk_share * blocked_s(slice) + next->disk_share * blocked_s(next);
	double both_blocked_s = blocked_s(slice) + blocked_s(next);
	slice->end_s = next->end_s;
	slice->cpu_s += next->cpu_s;
	slice->compute_s += next->compute_s;
	slice->core_wait_s += next->core_wait_s;
	slice->disk_share = both_blocked_s > 0 ? disk_s / both_blocked_s : 0;
	slice->rss_bytes = MAX(slice->rss_bytes, next->rss_bytes);
	slice->turnover |= next->turnover;
}

void time_slices_merge(struct time_slices *slices, size_t most)
{
	if (slices->count <= most)
		return;
	/* Those that start in the same cell of a grid become one. */
	double cell_s = slices->items[slices->count - 1].end_s / ((double)most - 0.5);
	struct time_slice *kept = slices->items;
	for (size_t i = 1; i < slices->count; i++) {
		const struct time_slice *next = &slices->items[i];
		if (floor(next->start_s / cell_s) > floor(kept->start_s / cell_s))
			*++kept = *next;
		else
			absorb(kept, next);
	}
	slices->count = (size_t)(kept - slices->items) + 1;
}
