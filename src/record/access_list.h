/* A run's accesses side by side: how they overlapped, and which failures were sent again. */
#pragma once

#include "record/access.h"

struct access_list { /* In order of start. All zeros is empty. */
	struct access *items;
	size_t count, capacity;
	int64_t bytes_read; /* By all but the writes. */
	int64_t peak_bytes; /* The most that those in flight together were moving. */
	double in_flight_s; /* With at least one. */
	double concurrency; /* The mean during that time; NAN without any. */
};

/* Those in what is measured. The result must outlive the list. Takes O(n log n). */
void access_list_gather(struct access_list *list, const struct result *result,
			enum access_source sources);
void access_list_free(struct access_list *list);
#define scoped_access_list __attribute__((cleanup(access_list_free)))
