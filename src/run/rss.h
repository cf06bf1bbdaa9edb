/* The resident memory of a process tree, and its peak. */
#pragma once

#include "process/procfs.h"

struct rss_meter { /* All zeros has seen nothing. */
	int64_t peak_bytes;
	int64_t now_bytes;     /* At the last sample; 0 once the tree is gone. */
	int64_t high_bytes;    /* See rss_meter_take_high. */
	int64_t runtime_bytes; /* See struct memory_report. */
	/* The last time that shared pages were told apart: */
	uint64_t members;		       /* a hash of who was there, */
	int64_t once_bytes;		       /* their memory with each page counted once, */
	int64_t anonymous_bytes, summed_bytes; /* the plain sums, */
	int64_t affordable_ns;		       /* and when that may be done again. */
};

void rss_meter_sample(struct rss_meter *meter, const struct process_list *tree);
void rss_meter_raise(struct rss_meter *meter, int64_t bytes); /* A peak known some other way. */
int64_t rss_meter_take_high(struct rss_meter *meter);	      /* The most since the last call. */

/* How many processes the kernel has killed for lack of memory since boot, or -1. */
int64_t rss_kernel_kills(void);
