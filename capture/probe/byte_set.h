/* Which bytes of a file were read. Ten million separate ranges take some tens of megabytes. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct byte_span {
	int64_t start, end; /* The end is exclusive. */
};

struct byte_set {		 /* All zeros is empty. */
	struct byte_span latest; /* Sequential reads only extend this. */
	ARRAY(struct byte_span) unsorted;
	/* Disjoint ranges in order, each as the gap before it and its length, 7 bits to a byte. */
	struct buffer packed;
	size_t packed_count;
};

void byte_set_add(struct byte_set *set, int64_t start, int64_t length); /* Neither is negative. */
int64_t byte_set_count(struct byte_set *set);
size_t byte_set_memory_bytes(const struct byte_set *set);
void byte_set_free(struct byte_set *set);
