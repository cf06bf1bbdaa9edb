/* What is said of a file's contents, alike for HDF5 and for its indexes. Needs no libhdf5. */
#pragma once

#include "cases/native/read/reading.h"

struct contents {
	int64_t groups, datasets, attributes;
};

/* Ends phase `open`, and marks and prints the counts; `verb` is as "opened". */
void contents_report(const struct reading *reading, struct contents contents, const char *verb);

/*
 * Where the soft link at `path` leads, with no leading slash and no empty or "." part. As in HDF5,
 * a relative target starts in the link's group, and ".." is only a name. The caller frees it.
 */
char *contents_follow(const char *path, const char *target) NEVER_NULL;

/* Says that there is no such dataset, and which of those that there are come near. Returns -1. */
int contents_lack(const char *location, const char *wanted, const struct strlist *datasets,
		  struct error *err);
