/*
 * Where a run's time and memory went.
 *
 * A site is FILE:LINE, perhaps followed by a space and the function: the innermost frame of the
 * user's own code, outside the standard library and installed packages.
 */
#pragma once

#include <stdint.h>

struct profile_row {
	/*
	 * "library": CPU seconds. "line": wall seconds, with the requests and bytes waited for
	 * there. "memory": the bytes by which resident memory grew there.
	 */
	const char *kind;
	const char *name; /* The library, or the site. */
	double seconds;
	int64_t requests, bytes;
};

struct time_spent { /* A run's rows add up to its wall_s. */
	const char *activity;
	double seconds;
};

struct moment { /* A row of the view `samples`. */
	double time_s;
	int64_t rss_bytes;
	double busy_cores;
};
