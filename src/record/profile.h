/*
 * Where a run's time and memory went.
 *
 * A site is FILE:LINE, perhaps followed by a space and the function: the innermost frame of the
 * user's own code, outside the standard library and installed packages.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROFILE_FEWEST_SAMPLES 20 /* No claim is made from fewer. */
#define PROFILE_KERNEL "kernel"	  /* The library row of system calls and page faults. */

struct profile_row {
	/*
	 * "library": CPU seconds. "line": wall seconds, with the requests and bytes waited for
	 * there. "memory": the bytes by which resident memory grew there.
	 */
	const char *kind;
	const char *name; /* The library, or the site. */
	double seconds;
	int64_t requests, bytes;
	double startup_s; /* The part of `seconds` that fell in start-up, which rules leave out. */
	bool codec;	  /* The library compresses or decompresses. */
	const char *source; /* The text of the site's line, if it could be read. */
};

struct time_spent { /* A run's rows add up to its wall_s. */
	const char *activity;
	double seconds;
};

struct moment { /* A row of the view `samples`: the stretch of time since the row before. */
	double time_s;
	int64_t rss_bytes;
	double busy_cores;
	const char *activity; /* The longest in it. */
};
