/* Which bytes of which objects were read, and which of them more than once. */
#pragma once

#include "record/access_list.h"

struct extent {
	uint64_t object;    /* Unlike an access's, it differs between sources. */
	int64_t start, end; /* The end is exclusive. */
	/* How far the object's earlier extents reach; UNKNOWN for its first. */
	int64_t reached;
	const struct access *access;
};

struct extents { /* By object, then by start, then in order of time. All zeros is empty. */
	struct extent *items;
	size_t count, capacity;
};

enum extent_choice {
	EVERY_BYTE_READ, /* Also what failed, abandoned or wrong responses brought. */
	/* Without those, and without reads of an object that was written afterwards. */
	GOOD_READS,
};

void extents_gather(struct extents *extents, const struct access_list *list,
		    enum extent_choice choice);
void extents_free(struct extents *extents);
#define scoped_extents __attribute__((cleanup(extents_free)))

/* How many of its bytes an earlier extent has too. */
static inline int64_t extent_repeated_bytes(const struct extent *extent)
{
	int64_t end = extent->reached < extent->end ? extent->reached : extent->end;
	return end > extent->start ? end - extent->start : 0;
}
