/*
 * The memory that the probes of one run share with netbench.
 *
 * It is a System V segment: that needs no descriptor and no path in the case, cannot be truncated,
 * and vanishes with its last user. It holds lanes, each a ring of records. A thread owns a lane
 * only while it writes one record, and takes another if its usual one is busy or full. So no thread
 * waits for another, a signal handler may record in the middle of a record, a writer that is killed
 * leaves nothing half done, and threads that come and go use nothing up. While netbench keeps up, a
 * program touches little more than the first lane.
 *
 * One counter numbers all records, and the reader merges the lanes by it.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "capture/probe/event.h"

#define LANE_COUNT 128
#define LANE_BYTES (512 << 10)
#define BODY_MAX_BYTES (32 << 10)
#define LARGEST_PAGE_BYTES (64 << 10)
#define OWN_CACHE_LINE __attribute__((aligned(64)))

enum {
	RECORD_MAYBE_SHARED = 1,
	RECORD_DURING_SEND =
		2, /* Another thread was sending on the socket, and may record later. */
};

struct record { /* Followed by its body: text, payload or a struct probe_socket. */
	uint64_t order, object;
	int64_t start_ns, end_ns;
	int64_t offset, bytes;
	int32_t pid, tid;
	int32_t error;
	uint16_t body_bytes;
	uint8_t kind, flags;
};

static inline uint64_t record_bytes(uint64_t body_bytes)
{
	return sizeof(struct record) + (body_bytes + 63) / 64 * 64;
}

struct lane { /* Its head and tail count bytes for ever. */
	_Atomic uint64_t head OWN_CACHE_LINE;
	_Atomic int32_t owner; /* A thread, or 0. */
	_Atomic uint64_t tail OWN_CACHE_LINE;
};

struct probe_memory {
	_Atomic uint64_t token;	   /* Tells the segment from a later one with the same number. */
	_Atomic uint32_t subjects; /* What to record; 0 once the run is over. */

	_Atomic uint64_t order OWN_CACHE_LINE;
	_Atomic int64_t read_bytes, written_bytes; /* What was seen of rchar and wchar. */
	_Atomic int64_t lost_events, waited_ns;
	_Atomic uint64_t stalled_at; /* `progress` plus one, when a writer last gave up waiting. */

	_Atomic uint64_t progress OWN_CACHE_LINE; /* Grows as the reader makes room. */
	struct lane lanes[LANE_COUNT];
	uint8_t padding[LARGEST_PAGE_BYTES - 3 * 64 - LANE_COUNT * sizeof(struct lane)];
	/* A record that starts near the end of a ring runs on past it, and so is never split. */
	uint8_t rings[LANE_COUNT][LANE_BYTES + 2 * BODY_MAX_BYTES];
};

/* So that a ring's pages can be given back. The segment itself is aligned only to a page. */
_Static_assert(offsetof(struct probe_memory, rings) == LARGEST_PAGE_BYTES, "rings start a page");
