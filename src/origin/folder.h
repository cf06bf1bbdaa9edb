/* The folder being served: every file is reached through here, and none outside it can be. */
#pragma once

#include <sys/stat.h>

#include "base/strlist.h"

struct listing {
	struct strlist names; /* In byte order; those of folders end in a slash. */
	struct stat status;   /* Of the folder listed. */
	bool settled;	      /* Any later change will show in the folder's times. */
};

struct folder {
	int fd;
	char *path;	     /* Absolute, through no link, and ending in a slash. */
	struct listing kept; /* The last long one, for its next page. */
};

int folder_open(struct folder *folder, const char *path, struct error *err);
void folder_close(struct folder *folder); /* Also after a failed open. */

/*
 * `path` is relative, and "" is the folder itself. Links are followed while they lead inside it.
 * These return -1 with errno set: EACCES for a path that leads outside, and ENOENT for anything but
 * a regular file or a folder.
 */
int folder_open_entry(const struct folder *folder, const char *path, struct stat *status);
int folder_stat(const struct folder *folder, const char *path, struct stat *status);
/* `path` is "" or ends in a slash. Hand the listing back with folder_release. */
int folder_list(struct folder *folder, const char *path, struct listing *listing);
void folder_release(struct folder *folder, struct listing *listing);
