/*
 * Puts a request back before its answer. A call is recorded when it returns, so one thread can
 * record the answer while the thread that sent the request is still waiting for a core.
 */
#pragma once

#include "base/map.h"
#include "capture/probe/event.h"

struct turns { /* Set the first two, and leave the rest zero. */
	probe_event_fn *on_event;
	void *user;
	struct map held; /* By socket. */
	size_t held_bytes;
};

/* A probe_event_fn, whose `user` is the struct turns. */
void turns_add(void *user, const struct probe_event *event);
void turns_flush(struct turns *turns); /* Delivers all that is held, which frees it too. */
