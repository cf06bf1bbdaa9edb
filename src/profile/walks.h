/*
 * Native stacks, for `--stacks` and to find the function that a compiled program is in.
 *
 * A walk needs its thread stopped, so there are as few as will do: an idle thread is never stopped,
 * and one that waits is stopped once for that wait. A look asks for walks, the tracer makes them as
 * the threads stop, and they are named before the next look, when the threads run again.
 */
#pragma once

#include "crash/watch.h"
#include "profile/observed.h"

struct walks {
	struct watch *watch;
	watch_stop_fn *on_stop; /* Which calls walks_take. */
	void *user;
	bool finds_functions, samples_stacks;
	int64_t rounds, next_round_ns; /* Of stack samples. */
};

/* After a look at what is measured, or at anything if `finds_functions`. */
void walks_ask(struct walks *walks, struct observed *observed, bool is_measured);
/* The thread is stopped. False if it had not been asked for a walk. */
bool walks_take(struct observed_process *process, struct observed_thread *thread);
/* Gives the threads of compiled programs their places, and counts the stack samples. */
void walks_name(struct walks *walks, struct observed *observed);
