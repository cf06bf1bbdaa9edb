/* A private temporary folder for one batch: marks, TLS keys, the origin's authority, scratch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct workspace {
	char *folder;
	char *scratch;	     /* Exists and is empty whenever a run starts. */
	char *shared;	     /* Keeps what one run leaves there for the next. */
	char *case_keylog;   /* The case's SSLKEYLOGFILE. */
	char *origin_keylog; /* Where the origin is to log its keys. */
	char *marks;	     /* The FIFO, during a run. */
	int lock_fd;
};

/* Also removes the folders that this user's dead netbench processes left behind. */
int workspace_open(struct workspace *workspace, struct error *err);
void workspace_close(struct workspace *workspace); /* Removes it. Accepts all zeros. */

int workspace_empty_scratch(const struct workspace *workspace, struct error *err);
bool workspace_is_full(const struct workspace *workspace); /* Its disk, or the user's quota. */
/* Creates or empties a private file, and fills it. Returns 0, or -1 with errno set. */
int workspace_write(const char *path, const void *bytes, size_t length);
