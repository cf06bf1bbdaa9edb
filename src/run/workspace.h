/* A private temporary folder for one batch: marks, TLS keys, the origin's authority, scratch. */
#pragma once

#include "base/error.h"

struct workspace {
	char *folder;
	char *scratch;	     /* Exists and is empty whenever a run starts. */
	char *case_keylog;   /* The case's SSLKEYLOGFILE. */
	char *origin_keylog; /* Where the origin is to log its keys. */
	int lock_fd;
};

/* Also removes the folders that this user's dead netbench processes left behind. */
int workspace_open(struct workspace *workspace, struct error *err);
void workspace_close(struct workspace *workspace); /* Removes it. Accepts all zeros. */
