/* What a case can be doing, and how long a result says that it did each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum activity {
	ACTIVITY_STARTUP, /* Not yet at its first connection or access to a data file. */
	ACTIVITY_COMPUTE,
	ACTIVITY_CORE_WAIT,
	ACTIVITY_CONNECT,
	ACTIVITY_SEND,
	ACTIVITY_SERVER_WAIT,
	ACTIVITY_RECEIVE,
	ACTIVITY_FILE_IO,
	ACTIVITY_IDLE,
	ACTIVITY_COUNT,
};

struct result;

const char *activity_name(enum activity activity); /* As in the view: "core-wait". */
/*
 * For reports: "waiting for a core". The words for idle depend on the result, since it also holds
 * what could not be seen: the network under `time`, and all the program's work in a saved capture.
 */
const char *activity_words(enum activity activity, const struct result *result);

/* The rest need a result loaded with at least WITHOUT_LEDGER. */

/* 0 if it has no row; NAN if the result has none at all, as when it is old or imported. */
double result_activity_s(const struct result *result, enum activity activity);
/* The longest but start-up; ACTIVITY_COUNT if there is none. */
enum activity result_longest_activity(const struct result *result);

/* When start-up ended, which is also how long it took; 0 where none is set apart. */
double result_startup_s(const struct result *result);
/* It took over half of the time, and longer than any program needs to load. */
bool result_is_mostly_startup(const struct result *result);
/* What is measured, less start-up: the time that rules and verdicts judge, and its CPU seconds. */
double result_wall_after_startup_s(const struct result *result);
double result_cpu_after_startup_s(const struct result *result);

struct activity_span { /* Start with all zeros. */
	enum activity activity;
	double start_s, end_s; /* On the axis of the waterfall. */
	size_t next_moment;
};

/*
 * Moves on to the next stretch of the whole run in which one activity was the longest, or returns
 * false. Stretches follow each other, and are as fine as the result's moments.
 */
bool result_next_activity(const struct result *result, struct activity_span *span);
