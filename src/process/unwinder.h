/*
 * One process's stacks, through libdw. Walking needs the thread stopped and is quick; naming the
 * frames reads debug information, which is slow, and can wait until the process has gone on or
 * died.
 */
#pragma once

#include <sys/types.h>

#include "process/backtrace.h"

struct call {
	uint64_t address;
	bool returns_here; /* Otherwise it is the very instruction that was to run. */
};

struct call_list { /* Innermost first. */
	struct call *items;
	size_t count, capacity;
};

enum naming {
	NAME_LINES,	/* With source lines and inlined calls, where they are known. */
	NAME_FUNCTIONS, /* From symbols alone, and the same anywhere within a function. */
};

struct unwinder;
struct unwinder *unwinder_new(enum naming naming) NEVER_NULL;
void unwinder_free(struct unwinder *unwinder); /* Accepts NULL. */

/* Learns what is mapped now, through any stopped thread of the process. */
void unwinder_refresh(struct unwinder *unwinder, pid_t tid);
/* Appends a stopped thread's native calls, and its Python frames to `backtrace`. */
void unwinder_walk(struct unwinder *unwinder, pid_t tid, struct call_list *calls,
		   struct backtrace *backtrace);
/* The same, for a process that is walked often: refreshes only on meeting code that is new. */
void unwinder_walk_again(struct unwinder *unwinder, pid_t tid, struct call_list *calls,
			 struct backtrace *backtrace);
/* The line of the user's Python that a stopped thread is at, or NULL. The caller frees it. */
char *unwinder_site(struct unwinder *unwinder, pid_t tid);
/* Appends the calls to `backtrace`. All its texts live as long as the unwinder. */
void unwinder_name(struct unwinder *unwinder, const struct call_list *calls,
		   struct backtrace *backtrace);
