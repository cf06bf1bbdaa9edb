/* Collects the stacks of living threads, counting those that are alike. */
#pragma once

#include <sys/types.h>

#include "process/unwinder.h"
#include "record/parts.h"

#define STACKS_MAX 2000 /* Distinct ones of each kind in one run. */

struct stacks;
struct stacks *stacks_new(struct trace_report *report) NEVER_NULL;
void stacks_finish(struct stacks *stacks); /* Names what is still unnamed, and frees. */

void stacks_count_samples(struct stacks *stacks, pid_t pid, const char *backtrace, int64_t samples);

/* The stacks at a time-out, a process at a time, since debug information is large. */
void stacks_begin_process(struct stacks *stacks, enum naming naming);
void stacks_walk(struct stacks *stacks, pid_t pid, pid_t tid); /* The thread is stopped. */
void stacks_name(struct stacks *stacks); /* The slow half, for when the threads run again. */
