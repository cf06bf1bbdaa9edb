/* The peak resident memory of a process tree. */
#pragma once

#include "process/procfs.h"

struct rss_meter { /* All zeros has seen nothing. */
	int64_t peak_bytes;
	/* The last time that shared pages were told apart: */
	uint64_t members;		       /* a hash of who was there, */
	int64_t once_bytes;		       /* their memory with each page counted once, */
	int64_t anonymous_bytes, summed_bytes; /* the plain sums, */
	int64_t affordable_ns;		       /* and when that may be done again. */
};

void rss_meter_sample(struct rss_meter *meter, const struct process_list *tree);
void rss_meter_raise(struct rss_meter *meter, int64_t bytes); /* A peak known some other way. */

/* How many processes the kernel has killed for lack of memory since boot, or -1. */
int64_t rss_kernel_kills(void);
