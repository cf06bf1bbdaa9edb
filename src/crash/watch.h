/*
 * Traces a process and all that descend from it, for their crashes and stacks. A tracee stops at
 * each signal, fork and exit until watch_poll lets it go on, so call that on every SIGCHLD. All
 * calls must come from one thread. If that thread dies, the kernel kills the tree.
 */
#pragma once

#include "crash/stacks.h"
#include "process/procfs.h"

struct watch;
/* `root` must not be our own child. NULL, with errno, if the kernel refuses. */
struct watch *watch_start(pid_t root);
/* Once the tree is gone: fills an empty report, and frees. Accepts NULL. */
void watch_finish(struct watch *watch, int64_t zero_ns, struct trace_report *report);

/* Never blocks, and never reaps a child of ours. True if it left events for another call. */
bool watch_poll(struct watch *watch);
/* Grows whenever a process or thread may have begun or ended. */
int64_t watch_turnover(const struct watch *watch);
/* Has `visit` called for each thread that is about to end, while /proc still shows it. */
void watch_on_thread_exit(struct watch *watch, procfs_visit_fn *visit, void *user);
/* What dies from now on was told to, and is no crash. */
void watch_expect_deaths(struct watch *watch);

typedef void watch_stop_fn(void *user, pid_t pid, pid_t tid);
/* Stops a thread for one call of `handler`, in a later watch_poll. The latest `handler` serves all.
 */
void watch_interrupt(struct watch *watch, pid_t pid, pid_t tid, watch_stop_fn *handler, void *user);
/* Adds to the report's sampled stacks. */
void watch_count_samples(struct watch *watch, pid_t pid, const char *backtrace, int64_t samples);

/* At a time-out. Each thread's stack is taken in a later watch_poll. One stuck in the kernel never
 * answers. */
void watch_ask_stacks(struct watch *watch, pid_t pid);
void watch_begin_round(struct watch *watch, enum naming naming); /* Before asking. */
bool watch_awaits_stacks(const struct watch *watch);
int64_t watch_stacks_cost_ns(const struct watch *watch); /* Spent on stacks so far. */

/* The kernel's exact peak for the largest of the processes that have ended, or UNKNOWN. */
int64_t watch_largest_rss_bytes(const struct watch *watch);
int64_t watch_last_kill_ns(const struct watch *watch); /* When SIGKILL last struck, or 0. */
