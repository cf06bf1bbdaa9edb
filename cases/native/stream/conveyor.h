/* Threads or processes make numbered items in a ring; one consumer takes them in order. */
#pragma once

#include "cases/native/stores/store.h"

struct conveyor_plan {
	int64_t items, workers;
	int64_t slots, slot_bytes; /* The item that the consumer holds takes up a slot too. */
	bool forks;		   /* No other thread may be at work, then, when it starts. */
	const struct store_settings *store_settings;
	/* Writes an item to `out`. `store` is the worker's own. Returns 0, or -1 with err set. */
	int (*make)(void *user, int64_t number, struct store *store, uint8_t *out,
		    struct error *err);
	void *user;
};

struct conveyor;
struct conveyor *conveyor_start(const struct conveyor_plan *plan, struct error *err);

/* Lets the workers have the slot of the item that was taken last. */
void conveyor_give_back(struct conveyor *conveyor);

/*
 * The next item; `*waited` says whether it was not ready. With as many slots as items, they follow
 * each other in memory and stay there. NULL with err set if making it failed, or a worker died.
 */
const uint8_t *conveyor_take(struct conveyor *conveyor, bool *waited, struct error *err);

void conveyor_stop(struct conveyor **address); /* At any point. Accepts NULL. */
#define scoped_conveyor __attribute__((cleanup(conveyor_stop)))
