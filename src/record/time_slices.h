/* What the scheduler did with a case's threads, in short slices of time that follow each other. */
#pragma once

#include <stdbool.h>

#include "record/figures.h"

#define TIME_SLICES_MAX 16384 /* Past this, the shortest are merged. */

struct time_slice {
	double start_s, end_s;
	double cpu_s;	    /* Summed over the threads. */
	double compute_s;   /* Some thread was on a core. */
	double core_wait_s; /* None was, but some was ready to be. */
	double disk_share;  /* Of the rest, in which all were blocked: one of them on the disk. */
	int64_t rss_bytes;  /* The most that was seen. */
	bool turnover;	    /* A thread began or ended, so some work may have gone unseen. */
};

struct time_slices { /* All zeros is empty. */
	struct time_slice *items;
	size_t count, capacity;
};

/* Adds one that starts where the last ended, or at 0. The address holds until the next call. */
struct time_slice *time_slices_extend(struct time_slices *slices, double end_s);

enum thread_time { TIME_ON_CORE, TIME_READY };
/* One thread spent this time so. Threads are taken to take turns within a slice, if they fit. */
void time_slices_add(struct time_slices *slices, enum thread_time kind, double from_s, double to_s);
/* Given the true total, puts what is missing where threads came and went. */
void time_slices_add_unseen_cpu(struct time_slices *slices, double total_cpu_s);

/* Merges neighbours until there are at most `most`, of about equal length. */
void time_slices_merge(struct time_slices *slices, size_t most);
