#include "run/cold.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "base/files.h"

#define OPEN_FOLDERS 32

static int drop_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
	(void)place;
	if (type == FTW_DNR || type == FTW_NS) {
		errno = EACCES;
		return -1;
	}
	if (type != FTW_F || !S_ISREG(info->st_mode))
		return 0;
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	fdatasync(fd); /* Pages that are not written yet would stay. */
	errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	return errno ? -1 : 0;
}

int cold_drop(const char *path)
{
	/* Links are followed, as the case's reads follow them. */
	return access(path, F_OK) < 0 ? -1 : nftw(path, drop_entry, OPEN_FOLDERS, 0);
}
