/* The part of one run's details that is about its data files. */
#pragma once

#include "record/result.h"

/* The busiest files and the last accesses, or with `whole` all. The result needs its ledger. */
void run_files_print(const struct result *result, bool whole);

/* The data files, with those that moved the most bytes first. The caller frees the array. */
const struct file **data_files_by_bytes(const struct ledger *ledger, size_t *count) NEVER_NULL;
