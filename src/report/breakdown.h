/* Where one run's time and memory went: by activity, by library and by line. */
#pragma once

#include "record/result.h"

#define BREAKDOWN_HEADING "Where the time went"

/*
 * "computing 4.6 s (zlib 93%) · start-up 0.4 s", longest first. NULL for a run that has no such
 * record. The caller frees it.
 */
char *breakdown_of_time(const struct result *result);

enum breakdown_length {
	BREAKDOWN_BRIEF, /* Under a table: only the lines that stand out. */
	BREAKDOWN_USUAL,
	BREAKDOWN_WHOLE,
};

/* The time, the libraries and the table of lines, as far as the run has them. */
void breakdown_print(const struct result *result, enum breakdown_length length);
