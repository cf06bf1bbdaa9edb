#include "capture/probe/lanes.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

struct lane_cursor { /* In a lane that has records. */
	unsigned lane;
	uint64_t head;
	struct record next;
};

static bool has_socket(enum probe_kind kind)
{
	return (kind >= PROBE_QUIC && kind <= PROBE_ADOPTED) || kind == PROBE_SHUTDOWN ||
	       kind == PROBE_CLOSED;
}

static bool has_payload(enum probe_kind kind)
{
	return kind == PROBE_SENT || kind == PROBE_RECEIVED;
}

static bool is_sound(const struct record *record)
{
	if (record->kind >= PROBE_KIND_COUNT || record->body_bytes > BODY_MAX_BYTES ||
	    record->bytes < 0 || record->bytes > PROBE_MAX_BYTES || record->offset < -1)
		return false;
	if (has_payload(record->kind))
		return record->bytes &&
		       (!record->body_bytes || record->body_bytes == record->bytes);
	return !has_socket(record->kind) || record->body_bytes == sizeof(struct probe_socket);
}

static const uint8_t *tail_of(const struct lanes *lanes, unsigned lane)
{
	return &lanes->memory->rings[lane][lanes->tails[lane] % LANE_BYTES];
}

static void set_tail(struct lanes *lanes, unsigned lane, uint64_t tail)
{
	lanes->tails[lane] = tail;
	atomic_store_explicit(&lanes->memory->lanes[lane].tail, tail, memory_order_release);
}

/* Returns whether there is a next record. After damage, it skips all that the lane holds. */
static bool load_next(struct lanes *lanes, struct lane_cursor *cursor)
{
	uint64_t held_bytes = cursor->head - lanes->tails[cursor->lane];
	if (!held_bytes)
		return false;
	memcpy(&cursor->next, tail_of(lanes, cursor->lane), sizeof cursor->next);
	atomic_signal_fence(memory_order_seq_cst); /* Check and use the copy, not the original. */
	if (held_bytes <= LANE_BYTES && is_sound(&cursor->next) &&
	    record_bytes(cursor->next.body_bytes) <= held_bytes)
		return true;
	lanes->damaged = true;
	set_tail(lanes, cursor->lane, cursor->head);
	return false;
}

static void bound_counts(struct probe_socket *socket)
{
	int64_t *counts[] = { &socket->bytes_down, &socket->unread_bytes, &socket->bytes_up,
			      &socket->retransmits, &socket->min_rtt_ns };
	for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
		if (*counts[i] < 0 || *counts[i] > INT64_C(1) << 48)
			*counts[i] = -1;
}

static void deliver(struct lanes *lanes, const struct lane_cursor *cursor, int64_t now_ns)
{
	const struct record *record = &cursor->next;
	int64_t end_ns = MIN(MAX(record->end_ns, lanes->opened_ns), now_ns);
	struct probe_event event = {
		.kind = record->kind,
		.pid = record->pid,
		.tid = record->tid,
		.start_ns = MIN(MAX(record->start_ns, lanes->opened_ns), end_ns),
		.end_ns = end_ns,
		.object = record->object,
		.offset = record->offset > PROBE_MAX_OFFSET ? -1 : record->offset,
		.bytes = record->bytes,
		.error = record->error,
		.maybe_shared = record->flags & RECORD_MAYBE_SHARED,
		.during_send = record->flags & RECORD_DURING_SEND,
		.text = "",
	};
	memcpy(lanes->body.bytes, tail_of(lanes, cursor->lane) + sizeof *record,
	       record->body_bytes);
	lanes->body.bytes[record->body_bytes] = '\0';
	set_tail(lanes, cursor->lane,
		 lanes->tails[cursor->lane] + record_bytes(record->body_bytes));
	if (has_socket(event.kind)) {
		bound_counts(&lanes->body.socket);
		event.socket = &lanes->body.socket;
	} else if (has_payload(event.kind)) {
		event.data = record->body_bytes ? lanes->body.bytes : NULL;
	} else {
		event.text = (const char *)lanes->body.bytes;
	}
	lanes->on_event(lanes->user, &event);
}

/*
 * A record numbered after we began is left for the next time: what came before it in its program
 * may be in a lane that we have looked at already.
 */
uint64_t lanes_drain(struct lanes *lanes)
{
	struct probe_memory *memory = lanes->memory;
	struct lane_cursor cursors[LANE_COUNT];
	size_t count = 0;
	uint64_t first_late = memory->order, drained_bytes = 0;
	for (unsigned lane = 0; lane < LANE_COUNT; lane++) {
		cursors[count] = (struct lane_cursor){ lane, memory->lanes[lane].head };
		if (memory->lanes[lane].tail != lanes->tails[lane]) {
			lanes->damaged = true;
			set_tail(lanes, lane, lanes->tails[lane]);
		}
		count += load_next(lanes, &cursors[count]);
	}
	uint64_t first_impossible = memory->order;
	int64_t now_ns = clock_now_ns();
	lanes->damaged |= memory->token != lanes->token;

	while (count) {
		struct lane_cursor *first = cursors;
		for (size_t i = 1; i < count; i++)
			if (cursors[i].next.order < first->next.order)
				first = &cursors[i];
		if (first->next.order >= first_impossible)
			lanes->damaged = true;
		else if (first->next.order >= first_late)
			break;
		drained_bytes += record_bytes(first->next.body_bytes);
		deliver(lanes, first, now_ns);
		if (!load_next(lanes, first))
			*first = cursors[--count];
	}
	memory->progress += drained_bytes;
	return drained_bytes;
}
