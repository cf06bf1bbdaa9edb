/*
 * A mirror: a folder that holds the parts of remote objects that were read. Any number of processes
 * may use one at once; within a process, one thread at a time.
 */
#pragma once

#include "base/map.h"
#include "mirror/entry.h"
#include "mirror/key.h"

struct mirror {
	char *path;
	int folder_fd, format_fd;
	struct entry latest;
	struct map long_entries; /* Key → struct entry, for those too long to read each time. */
};
#define MIRROR_CLOSED ((struct mirror){ .folder_fd = -1, .format_fd = -1 })

/* With `to_write`, makes it if the folder is missing or empty. Close it even after an error. */
int mirror_open(struct mirror *mirror, const char *path, bool to_write, struct error *err);
void mirror_close(struct mirror *mirror);

/*
 * These take a URL as a ledger has it, and follow the redirects that the mirror holds. The first
 * gives the object's size, MIRROR_ABSENT if the server said that there is none, or MIRROR_LACKS.
 * The second gives false unless the mirror holds all those bytes.
 */
enum { MIRROR_ABSENT = -1, MIRROR_LACKS = -2 };
int64_t mirror_size(struct mirror *mirror, const char *url);
bool mirror_read(struct mirror *mirror, const char *url, int64_t offset, int64_t length, void *out);

/*
 * The entry, valid until the mirror is next used, and its file, opened with `access_mode`, which
 * the caller closes. NULL if there is no sound one.
 */
struct entry *mirror_find(struct mirror *mirror, const struct mirror_key *key, int access_mode,
			  int *fd);
