/* Samples of the user-mode CPU time of a process and its descendants, by perf_event_open. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Of a thread's CPU time. An odd length, so as not to keep step with a loop or the kernel's tick.
 */
#define PERF_PERIOD_NS 4070000

struct perf;
/* Sampling begins at the process's next exec. NULL if the kernel refuses. */
struct perf *perf_open(pid_t pid);
void perf_close(struct perf *perf); /* Accepts NULL. */

typedef void perf_sample_fn(void *user, pid_t pid, uint64_t address);
/* The kernel has room for a few seconds of samples, and drops those that do not fit. */
void perf_drain(struct perf *perf, perf_sample_fn *on_sample, void *user);
