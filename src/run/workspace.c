/* A folder is locked for as long as its netbench lives, so one that can be locked is abandoned. */
#include "run/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define NAME_PREFIX "netbench-workspace."
#define NAME_TEMPLATE NAME_PREFIX "XXXXXX"
#define ATTEMPTS 8

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_if_abandoned(const char *path)
{
	struct stat info;
	scoped_fd int fd = open_folder(path);
	if (fd >= 0 && fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
	    flock(fd, LOCK_EX | LOCK_NB) == 0)
		remove_tree(path);
}

static void remove_abandoned(const char *parent)
{
	DIR *folder = opendir(parent);
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (text_starts_with(entry->d_name, NAME_PREFIX) &&
		    strlen(entry->d_name) == strlen(NAME_TEMPLATE)) {
			scoped_free char *path = xasprintf("%s/%s", parent, entry->d_name);
			remove_if_abandoned(path);
		}
	closedir(folder);
}

/* Another netbench may take a new folder for abandoned before we have locked it: try again. */
static int make_locked_folder(struct workspace *workspace, const char *parent)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		scoped_free char *path = xasprintf("%s/" NAME_TEMPLATE, parent);
		if (!mkdtemp(path))
			return -1;
		int fd = open_folder(path);
		/* Where a file system has no locks, nobody can take the folder either. */
		if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		    access(path, F_OK) == 0) {
			workspace->folder = take(path);
			workspace->lock_fd = fd;
			return 0;
		}
		close_descriptor(&fd);
	}
	return -1;
}

int workspace_open(struct workspace *workspace, struct error *err)
{
	const char *chosen = temporary_folder();
	*workspace = (struct workspace){ 0 };
	scoped_free char *parent = realpath(chosen, NULL);
	if (parent)
		remove_abandoned(parent);
	if (!parent || make_locked_folder(workspace, parent) < 0)
		return error_system(
			err, "cannot make a folder in %s: %m; set TMPDIR to another place", chosen);
	workspace->scratch = xasprintf("%s/scratch", workspace->folder);
	workspace->shared = xasprintf("%s/shared", workspace->folder);
	workspace->case_keylog = xasprintf("%s/case.keys", workspace->folder);
	workspace->origin_keylog = xasprintf("%s/origin.keys", workspace->folder);
	workspace->marks = xasprintf("%s/marks", workspace->folder);
	if (mkdir(workspace->shared, 0700) < 0)
		error_format(err, EXIT_CANNOT, "cannot make %s: %m", workspace->shared);
	else if (workspace_empty_scratch(workspace, err) == 0)
		return 0;
	workspace_close(workspace);
	return -1;
}

void workspace_close(struct workspace *workspace)
{
	if (!workspace->folder)
		return;
	remove_tree(workspace->folder);
	close(workspace->lock_fd);
	free(workspace->folder);
	free(workspace->scratch);
	free(workspace->shared);
	free(workspace->case_keylog);
	free(workspace->origin_keylog);
	free(workspace->marks);
	*workspace = (struct workspace){ 0 };
}

int workspace_empty_scratch(const struct workspace *workspace, struct error *err)
{
	if (remove_tree(workspace->scratch) < 0 || mkdir(workspace->scratch, 0700) < 0)
		return error_system(err, "cannot empty the scratch folder %s: %m",
				    workspace->scratch);
	return 0;
}

bool workspace_is_full(const struct workspace *workspace)
{
	static const char block[4096];
	scoped_free char *path = xasprintf("%s/room", workspace->folder);
	bool full = workspace_write(path, block, sizeof block) < 0 &&
		    (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
	unlink(path);
	return full;
}

int workspace_write(const char *path, const void *bytes, size_t length)
{
	scoped_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return fd < 0 ? -1 : write_all(fd, bytes, length);
}
