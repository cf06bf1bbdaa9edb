/* Whether netbench stood still during a run: stopped, frozen, or on a machine that slept. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct pause_watch {
	pthread_t thread;
	bool has_thread;
	sem_t dismissed;
	unsigned suspensions, continuations; /* These four are as of the start. */
	int64_t slept_ns, started_ns;
	_Atomic int64_t longest_gap_ns;
	atomic_bool knows_core_waits;
};

void pause_watch_start(struct pause_watch *watch);
bool pause_watch_saw_one(const struct pause_watch *watch); /* It may learn of one a little late. */
bool pause_watch_stop(struct pause_watch *watch);	   /* The final answer. */
