/* Collects the stacks of living threads, counting those that are alike. */
#pragma once

#include <sys/types.h>

#include "record/parts.h"

#define STACKS_MAX 2000 /* Distinct ones of each kind in one run. */

enum stack_kind {
	STACK_SAMPLE,
	STACK_TIMEOUT,
	STACK_TIMEOUT_HURRIED, /* Without source lines, which take far the longest. */
};

struct stacks;
struct stacks *stacks_new(struct trace_report *report) NEVER_NULL;
void stacks_finish(struct stacks *stacks); /* Names what is still unnamed, and frees. */

/* Each process's libraries are looked up again, once, in every round. */
void stacks_begin_round(struct stacks *stacks, enum stack_kind kind);
void stacks_walk(struct stacks *stacks, pid_t pid, pid_t tid); /* The thread is stopped. */
void stacks_name(struct stacks *stacks); /* The slow half, for when the threads run again. */
void stacks_forget(struct stacks *stacks, pid_t pid); /* It has died, or become another program. */
