/* Which bytes of which objects were fetched. */
#pragma once

#include "insight/evidence.h"

struct extent {
	uint64_t object;
	int64_t start, end; /* The end is exclusive. */
	/* How far the object's earlier extents reach; UNKNOWN for its first. */
	int64_t reached;
	const struct call *call;
};

struct extents { /* By object, then by start, then in the order sent. */
	struct extent *items;
	size_t count, capacity;
};

/* Of the GETs that were answered whole and as asked. */
void extents_gather(struct extents *extents, const struct evidence *evidence);
void extents_free(struct extents *extents);
#define scoped_extents __attribute__((cleanup(extents_free)))
