/* Where one run's time and memory went: by activity, by library and by line. */
#pragma once

#include "record/result.h"
#include "report/table.h"

#define BREAKDOWN_HEADING "Where the time went"

/* Each gives NULL for a run that has no such record. The caller frees them. */
char *
breakdown_of_time(const struct result *result); /* "computing 4.6 s (zlib 93%) · idle 0.4 s" */
char *breakdown_of_libraries(const struct result *result); /* "zlib 93% · kernel 5% (from…)" */
char *breakdown_of_sampling(const struct result *result);  /* How much the profile rests on. */

enum breakdown_length {
	BREAKDOWN_BRIEF, /* Under a table: only the lines that stand out. */
	BREAKDOWN_USUAL,
	BREAKDOWN_WHOLE,
};

/* Fills an empty table, which gets no cells if no line is worth listing. */
void breakdown_of_lines(const struct result *result, enum breakdown_length length,
			struct table *table);
/* The time, the libraries and the table of lines, as far as the run has them. */
void breakdown_print(const struct result *result, enum breakdown_length length);
