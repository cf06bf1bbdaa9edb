/* What a result's profile says. The result must be loaded with at least WITHOUT_LEDGER. */
#pragma once

#include "record/result.h"

/* The kinds of row. */
#define PROFILE_LIBRARY "library"
#define PROFILE_LINE "line"
#define PROFILE_MEMORY "memory"

/* Or NULL. */
const struct profile_row *result_profile_row(const struct result *result, const char *kind,
					     const char *name);
double profile_row_after_startup_s(const struct profile_row *row);

/* A library's share of the CPU time after start-up; NAN if there were too few samples to tell. */
double result_library_share(const struct result *result, const struct profile_row *library);
/* The library with the largest such share, or NULL. */
const struct profile_row *result_top_library(const struct result *result, double *share);
/* The line at which memory grew most, or NULL. */
const struct profile_row *result_largest_growth(const struct result *result);

/* A site without its function: "read.py:12". The caller frees it. */
char *site_place(const char *site);
