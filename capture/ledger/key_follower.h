/* Follows a TLS key log as it grows, is emptied or is replaced, in constant memory. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strlist.h"

#define KEY_FOLLOWER_TAIL_BYTES 64

struct key_follower { /* Set the path, and the rest to zero. */
	const char *path;
	off_t offset; /* All before it has been dealt with. */
	/* What stood just before the offset. If that changes, this is another log. */
	char tail[KEY_FOLLOWER_TAIL_BYTES];
	size_t tail_bytes;
};

/* `lines` are whole, and valid only during the call. */
typedef void key_lines_fn(void *user, const char *lines, size_t length);

/* Passes on the lines that were added since the last call. A missing file has none. */
void key_follower_read(struct key_follower *follower, key_lines_fn *on_lines, void *user);
/* Passes over all that is there now. */
void key_follower_skip(struct key_follower *follower);

struct keylogs { /* All those of a batch. All zeros is none. */
	struct strlist paths;
	ARRAY(struct key_follower) followers;
};

/* A file need not exist yet. Free them after a failure too. */
int keylogs_open(struct keylogs *keylogs, const struct strlist *paths, struct error *err);
void keylogs_read(struct keylogs *keylogs, key_lines_fn *on_lines, void *user);
/* Before a run. Every handshake logs its own keys, even a resumed one: older lines are of no use.
 */
void keylogs_skip(struct keylogs *keylogs);
void keylogs_free(struct keylogs *keylogs);
