/* A call that moves bytes through a descriptor, whatever that turns out to be. */
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include "capture/probe/library/descriptors.h"

#define AT_POSITION (-1) /* As an offset: wherever the descriptor stands. */

enum direction { READING, WRITING };

struct transfer {
	int fd;
	enum direction direction;
	bool is_counted; /* The kernel adds it to rchar or wchar. */
	int flags;	 /* MSG_ */
	const struct sockaddr *destination;
	struct descriptor *descriptor; /* NULL if nothing is recorded. */
	enum descriptor_kind kind;     /* This and the object as they were before the call. */
	uint64_t object;
	int64_t start_ns;
	struct descriptor spare;
};

/* Around the real call. `parts` is NULL if the bytes are unseen. The second returns `result`. */
void transfer_begin(struct transfer *transfer, int fd, enum direction direction);
ssize_t transfer_end(struct transfer *transfer, ssize_t result, int64_t offset,
		     const struct iovec *parts, size_t part_count);
