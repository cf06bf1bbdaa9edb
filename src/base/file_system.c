#include "base/file_system.h"

#include <mntent.h>
#include <stdio.h>

#include "base/text.h"

static bool is_networked(const char *name)
{
	static const char *const prefixes[] = { "nfs",	    "cifs",   "smb",   "lustre", "gpfs",
						"beegfs",   "ceph",   "afs",   "9p",	 "fuse.",
						"gfs2",	    "ocfs2",  "panfs", "pvfs2",	 "wekafs",
						"virtiofs", "vboxsf", "drvfs" };
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (text_starts_with(name, prefixes[i]))
			return true;
	return text_equal(name, "fuse");
}

struct file_system file_system_of(const char *path)
{
	struct file_system found = { 0 };
	scoped_free char *real = realpath(path, NULL);
	FILE *mounts = real ? setmntent("/proc/self/mounts", "re") : NULL;
	if (!mounts)
		return found;
	size_t longest = 0;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		size_t length = text_equal(mount->mnt_dir, "/") ? 0 : strlen(mount->mnt_dir);
		if (length >= longest && strncmp(real, mount->mnt_dir, length) == 0 &&
		    (real[length] == '/' || !real[length])) {
			longest = length;
			snprintf(found.name, sizeof found.name, "%s", mount->mnt_type);
		}
	}
	endmntent(mounts);
	found.networked = is_networked(found.name);
	return found;
}
