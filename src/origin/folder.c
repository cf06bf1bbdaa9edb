#include "origin/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define LONG_LISTING_NAMES 1000
#define SETTLING_S 2 /* The coarsest that file systems keep times. */

int folder_open(struct folder *folder, const char *path, struct error *err)
{
	*folder = (struct folder){ .fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	scoped_free char *real = folder->fd < 0 ? NULL : realpath(path, NULL);
	if (!real)
		return error_input(err, "cannot serve %s: %m; name a folder that you can read",
				   path);
	folder->path = xasprintf("%s/", text_equal(real, "/") ? "" : real);
	return 0;
}

void folder_close(struct folder *folder)
{
	close_descriptor(&folder->fd);
	free(folder->path);
	strlist_free(&folder->kept.names);
}

static int fail_with(int cause)
{
	errno = cause;
	return -1;
}

static bool climbs(const char *path)
{
	for (const char *dots = path; (dots = strstr(dots, "..")); dots++)
		if ((dots == path || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
			return true;
	return false;
}

/* Follows no link, so one that appears after the path was resolved cannot lead outside. */
static int open_stepwise(const struct folder *folder, char *path, int flags)
{
	scoped_fd int parent = openat(folder->fd, ".", O_PATH | O_CLOEXEC);
	const char *name = strsep(&path, "/");
	for (; path && parent >= 0; name = strsep(&path, "/")) {
		int child = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		close_descriptor(&parent);
		parent = child;
	}
	return parent < 0 ? -1 : openat(parent, *name ? name : ".", flags | O_NOFOLLOW);
}

static int open_resolved(const struct folder *folder, const char *path, int flags)
{
	scoped_free char *joined = xasprintf("%s%s", folder->path, path);
	scoped_free char *real = realpath(joined, NULL);
	if (!real)
		return -1;
	size_t root_bytes = strlen(folder->path) - 1;
	if (strncmp(real, folder->path, root_bytes) != 0 ||
	    (real[root_bytes] && real[root_bytes] != '/'))
		return fail_with(EACCES);
	return open_stepwise(folder, real + root_bytes + (real[root_bytes] == '/'), flags);
}

static int open_beneath(const struct folder *folder, const char *path, int flags)
{
	if (climbs(path))
		return fail_with(EACCES);
	struct open_how how = { .flags = (unsigned)flags, .resolve = RESOLVE_BENEATH };
	int fd = (int)syscall(SYS_openat2, folder->fd, *path ? path : ".", &how, sizeof how);
	/* openat2 refuses every absolute link; old kernels and some containers refuse openat2. */
	if (fd < 0 && (errno == EXDEV || errno == EAGAIN || errno == ENOSYS || errno == EPERM))
		return open_resolved(folder, path, flags);
	return fd;
}

static int open_entry(const struct folder *folder, const char *path, int flags, struct stat *status)
{
	int fd = open_beneath(folder, path, flags | O_CLOEXEC);
	if (fd < 0)
		return -1;
	if (fstat(fd, status) == 0 && (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)))
		return fd;
	close(fd);
	return fail_with(ENOENT);
}

int folder_open_entry(const struct folder *folder, const char *path, struct stat *status)
{
	/* Opening a FIFO must not wait for its writer. */
	return open_entry(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, status);
}

int folder_stat(const struct folder *folder, const char *path, struct stat *status)
{
	scoped_fd int fd = open_entry(folder, path, O_PATH, status);
	return fd < 0 ? -1 : 0;
}

static void add_name(const struct folder *folder, const char *path, const struct dirent *entry,
		     struct strlist *names)
{
	bool is_folder = entry->d_type == DT_DIR;
	if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
		return;
	if (!is_folder && entry->d_type != DT_REG) {
		scoped_free char *whole = xasprintf("%s%s", path, entry->d_name);
		struct stat status;
		if (folder_stat(folder, whole, &status) < 0)
			return;
		is_folder = S_ISDIR(status.st_mode);
	}
	strlist_adopt(names, xasprintf("%s%s", entry->d_name, is_folder ? "/" : ""));
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_ctime == b->st_ctime;
}

int folder_list(struct folder *folder, const char *path, struct listing *listing)
{
	*listing = (struct listing){ 0 };
	int fd = folder_open_entry(folder, path, &listing->status);
	if (fd < 0)
		return -1;
	if (folder->kept.settled && is_unchanged(&folder->kept.status, &listing->status)) {
		*listing = folder->kept;
		folder->kept = (struct listing){ 0 };
		close(fd);
		return 0;
	}
	DIR *stream = fdopendir(fd);
	if (!stream) {
		close_descriptor(&fd);
		return -1;
	}
	listing->settled = listing->status.st_ctime + SETTLING_S < time(NULL);
	for (const struct dirent *entry; (entry = readdir(stream));)
		add_name(folder, path, entry, &listing->names);
	closedir(stream);
	strlist_sort(&listing->names);
	return 0;
}

void folder_release(struct folder *folder, struct listing *listing)
{
	if (listing->settled && listing->names.count > LONG_LISTING_NAMES) {
		strlist_free(&folder->kept.names);
		folder->kept = *listing;
	} else {
		strlist_free(&listing->names);
	}
	*listing = (struct listing){ 0 };
}
