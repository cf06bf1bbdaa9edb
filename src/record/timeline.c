#include "record/timeline.h"

int64_t run_timeline_phase_at(const struct run_timeline *timeline, double time_s)
{
	size_t low = 0, high = timeline->span_count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (timeline->spans[middle].start_s <= time_s)
			low = middle;
		else
			high = middle;
	}
	return high ? timeline->spans[low].phase : UNKNOWN;
}
