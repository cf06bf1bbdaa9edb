#include "capture/packets/packet_log.h"

#include <string.h>

#include "base/clock.h"

#define EXACT_PACKETS ((size_t)32768)

static size_t boundaries_until(const struct packet_log *log, int64_t time_ns)
{
	size_t low = 0, high = log->boundaries_ns.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (log->boundaries_ns.items[middle] <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void merge_older_pairs(struct packet_log *log)
{
	struct traffic *slots = log->slots.items;
	size_t older = log->slots.count - EXACT_PACKETS, kept = 0;
	for (size_t i = 0; i < older; i++) {
		struct traffic *slot = &slots[kept++];
		*slot = slots[i];
		if (i + 1 == older || boundaries_until(log, slot->time_ns) !=
					      boundaries_until(log, slots[i + 1].time_ns))
			continue;
		const struct traffic *next = &slots[++i];
		slot->packets_down += next->packets_down;
		slot->packets_up += next->packets_up;
		slot->bytes_down += next->bytes_down;
		slot->bytes_up += next->bytes_up;
	}
	memmove(slots + kept, slots + older, EXACT_PACKETS * sizeof *slots);
	log->slots.count = kept + EXACT_PACKETS;
}

void packet_log_add_packet(struct packet_log *log, int64_t time_ns, bool is_down, int64_t bytes)
{
	/* Each boundary may keep a pair apart; the room for that keeps merging rare. */
	if (log->slots.count >= 2 * EXACT_PACKETS + 4 * log->boundaries_ns.count)
		merge_older_pairs(log);
	*array_push(&log->slots) = (struct traffic){ time_ns, is_down, !is_down,
						     is_down ? bytes : 0, is_down ? 0 : bytes };
	log->bytes_down += is_down ? bytes : 0;
}

void packet_log_add_boundary(struct packet_log *log, int64_t time_ns)
{
	size_t place = boundaries_until(log, time_ns);
	size_t later = log->boundaries_ns.count - place;
	(void)array_push(&log->boundaries_ns);
	int64_t *boundary = log->boundaries_ns.items + place;
	memmove(boundary + 1, boundary, later * sizeof *boundary);
	*boundary = time_ns;
}

static void start_from_zero(struct figures *figures)
{
	figures->packets_down = figures->packets_up = 0;
	figures->wire_bytes_down = figures->wire_bytes_up = 0;
}

static void book(struct figures *figures, const struct traffic *slot)
{
	figures->packets_down += slot->packets_down;
	figures->packets_up += slot->packets_up;
	figures->wire_bytes_down += slot->bytes_down;
	figures->wire_bytes_up += slot->bytes_up;
}

void packet_log_tally(const struct packet_log *log, const struct run_timeline *run,
		      struct run_figures *figures)
{
	start_from_zero(&figures->whole);
	array_each(phase, &figures->phases)
		start_from_zero(phase);
	array_each(slot, &log->slots) {
		int64_t phase =
			run_timeline_phase_at(run, seconds_from_ns(slot->time_ns - run->zero_ns));
		book(&figures->whole, slot);
		if (phase != UNKNOWN)
			book(&figures->phases.items[phase], slot);
	}
}

void packet_log_free(struct packet_log *log)
{
	array_free(&log->slots);
	array_free(&log->boundaries_ns);
}
