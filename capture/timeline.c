#include "capture/timeline.h"

#include <string.h>

#define EXACT_PACKETS ((size_t)32768)

static size_t boundaries_until(const struct timeline *timeline, int64_t time_ns)
{
	size_t low = 0, high = timeline->boundaries_ns.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (timeline->boundaries_ns.items[middle] <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void merge_older_pairs(struct timeline *timeline)
{
	struct traffic *slots = timeline->slots.items;
	size_t older = timeline->slots.count - EXACT_PACKETS, kept = 0;
	for (size_t i = 0; i < older; i++) {
		struct traffic *slot = &slots[kept++];
		*slot = slots[i];
		if (i + 1 == older || boundaries_until(timeline, slot->time_ns) !=
					      boundaries_until(timeline, slots[i + 1].time_ns))
			continue;
		const struct traffic *next = &slots[++i];
		slot->packets_down += next->packets_down;
		slot->packets_up += next->packets_up;
		slot->bytes_down += next->bytes_down;
		slot->bytes_up += next->bytes_up;
	}
	memmove(slots + kept, slots + older, EXACT_PACKETS * sizeof *slots);
	timeline->slots.count = kept + EXACT_PACKETS;
}

void timeline_add_packet(struct timeline *timeline, int64_t time_ns, bool is_down, int64_t bytes)
{
	/* Each boundary may keep a pair apart; the room for that keeps merging rare. */
	if (timeline->slots.count >= 2 * EXACT_PACKETS + 4 * timeline->boundaries_ns.count)
		merge_older_pairs(timeline);
	*array_push(&timeline->slots) =
		(struct traffic){ time_ns, is_down, !is_down, is_down ? bytes : 0,
				  is_down ? 0 : bytes };
	timeline->bytes_down += is_down ? bytes : 0;
}

void timeline_add_boundary(struct timeline *timeline, int64_t time_ns)
{
	size_t place = boundaries_until(timeline, time_ns);
	size_t later = timeline->boundaries_ns.count - place;
	(void)array_push(&timeline->boundaries_ns);
	int64_t *boundary = timeline->boundaries_ns.items + place;
	memmove(boundary + 1, boundary, later * sizeof *boundary);
	*boundary = time_ns;
}

void timeline_free(struct timeline *timeline)
{
	array_free(&timeline->slots);
	array_free(&timeline->boundaries_ns);
}
