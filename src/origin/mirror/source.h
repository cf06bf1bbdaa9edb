/*
 * A mirror as the origin's source.
 *
 * A request becomes a question (question.c), which is answered from what the mirror holds (held.c).
 * Failing that, a retrieval (retrieval.c) fetches from the real server (upstream.c), and what may
 * be kept of the answer is stored (recording.c). Signatures are not kept, so those of redirects
 * live in memory and are renewed on demand (signatures.c).
 */
#pragma once

#include "base/steering.h"
#include "mirror/mirror.h"
#include "origin/mirror/upstream.h"

struct mirror_source {
	struct mirror mirror;
	bool offline;
	int journal_fd;		   /* -1: tell the user. */
	struct steering *steering; /* Or NULL. */
	int notes_fd;		   /* The end of its file. */
	int own_port;
	struct event_base *events;
	struct upstream *upstream; /* From the first fetch on. */
	struct map signers;	   /* For signatures.c. */
	struct map served; /* Keys of the objects of which a part, or the size, was served. */
};
#define MIRROR_SOURCE_CLOSED \
	((struct mirror_source){ .mirror = MIRROR_CLOSED, .journal_fd = -1, .notes_fd = -1 })

/* Makes the file of base/steering.h, once `own_port` and `offline` are set. */
int mirror_source_steer(struct mirror_source *source, const char *path, struct error *err);
void mirror_source_close(struct mirror_source *source);
