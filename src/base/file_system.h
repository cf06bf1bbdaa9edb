/* What kind of file system a path is on. */
#pragma once

#include <stdbool.h>

struct file_system {
	char name[32];	/* As mount names it: ext4, nfs4, fuse.sshfs. Empty if unknown. */
	bool networked; /* Other machines may have it mounted too. */
};

struct file_system file_system_of(const char *path);
