/* Takes records out of the shared memory, trusting none of it. It does no I/O. */
#pragma once

#include "capture/probe/memory.h"

struct lanes { /* Set the first five, and leave the rest zero. */
	struct probe_memory *memory;
	uint64_t token;
	int64_t opened_ns;
	probe_event_fn *on_event;
	void *user;

	bool damaged;
	uint64_t tails[LANE_COUNT]; /* Ours are the true ones. */
	union {			    /* A copy that the case cannot change while it is parsed. */
		struct probe_socket socket;
		uint8_t bytes[BODY_MAX_BYTES + 1];
	} body;
};

/* Delivers what was published before the call, and returns how many bytes that was. */
uint64_t lanes_drain(struct lanes *lanes);
