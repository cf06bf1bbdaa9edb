#include "keeper/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#define PREFIX "netbench-"
#define NAME_DIGITS 16
#define MOST_ATTEMPTS 8
#define MOST_DEPTH "32" /* The kernel holds the user to it, and so it bounds the removal. */
#define DYING_TIMEOUT_MS 5000

static int open_folder(int dir_fd, const char *path)
{
	return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/*
 * Mounted nowhere, and gone with its last descriptor. It is the last resort, as a new mount resets
 * the options of the host's own, such as nsdelegate.
 */
static int mount_hierarchy(void)
{
	scoped_fd int context = (int)syscall(SYS_fsopen, "cgroup2", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

static int open_hierarchy(void)
{
	/* `ip netns exec` hides the usual mount, but not from init. */
	static const char *const places[] = {
		"/sys/fs/cgroup",
		"/sys/fs/cgroup/unified",
		"/proc/1/root/sys/fs/cgroup",
		"/proc/1/root/sys/fs/cgroup/unified",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		struct statfs info;
		if (statfs(places[i], &info) == 0 && info.f_type == CGROUP2_SUPER_MAGIC)
			return open_folder(AT_FDCWD, places[i]);
	}
	return mount_hierarchy();
}

/* Opens the caller's own cgroup, given the root of the hierarchy. */
static int open_own(int root_fd)
{
	scoped_buffer struct buffer lines = { 0 };
	buffer_add_char(&lines, '\n');
	if (read_file_at(AT_FDCWD, "/proc/self/cgroup", 1 << 16, &lines) < 0)
		return -1;
	const char *line = strstr(lines.data, "\n0::/");
	if (!line) {
		errno = ENODEV;
		return -1;
	}
	line += strlen("\n0::");
	scoped_free char *path = xasprintf(".%.*s", (int)strcspn(line, "\n"), line);
	/* From outside its cgroup namespace's root, as after nsenter, the path leaves the mount. */
	bool is_outside = text_equal(path, "./..") || text_starts_with(path, "./../");
	int fd = open_folder(root_fd, is_outside ? "." : path);
	/* A container may have its own cgroup mounted as the root, yet be told the host's path. */
	return fd < 0 && errno == ENOENT ? open_folder(root_fd, ".") : fd;
}

static DIR *list_folder(int dir_fd, const char *name)
{
	int fd = open_folder(dir_fd, name);
	return fd < 0 ? NULL : fdopendir(fd);
}

static void remove_folders(int dir_fd, const char *name)
{
	DIR *folder = list_folder(dir_fd, name);
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
		    !text_equal(entry->d_name, ".."))
			remove_folders(dirfd(folder), entry->d_name);
	closedir(folder);
	unlinkat(dir_fd, name, AT_REMOVEDIR);
}

static void wait_until_empty(int cgroup_fd)
{
	scoped_fd int fd = openat(cgroup_fd, "cgroup.events", O_RDONLY | O_CLOEXEC);
	struct pollfd change = { .fd = fd, .events = POLLPRI };
	for (;;) {
		char events[256] = "";
		if (pread(fd, events, sizeof events - 1, 0) <= 0 || strstr(events, "populated 0") ||
		    poll(&change, 1, DYING_TIMEOUT_MS) <= 0)
			return;
	}
}

static void kill_and_remove(int parent_fd, const char *name, int fd)
{
	if (write_text_at(fd, "cgroup.kill", "1") == 0)
		wait_until_empty(fd);
	remove_folders(parent_fd, name);
}

static bool is_our_name(const char *name)
{
	return text_starts_with(name, PREFIX) && strlen(name) == strlen(PREFIX) + NAME_DIGITS &&
	       strspn(name + strlen(PREFIX), "0123456789abcdef") == NAME_DIGITS;
}

/* A lock tells the living from the dead even across PID namespaces, as no process id could. */
static void remove_leftovers(int parent_fd)
{
	DIR *folder = list_folder(parent_fd, ".");
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		struct stat info;
		scoped_fd int fd =
			is_our_name(entry->d_name) ? open_folder(parent_fd, entry->d_name) : -1;
		if (fd >= 0 && fstat(fd, &info) == 0 && info.st_uid == 0 &&
		    flock(fd, LOCK_EX | LOCK_NB) == 0)
			kill_and_remove(parent_fd, entry->d_name, fd);
	}
	closedir(folder);
}

/* Until it is locked, another netbench may take it for a leftover; then try under a new name. */
static int make_locked(struct cgroup *cgroup)
{
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		snprintf(cgroup->name, sizeof cgroup->name, PREFIX "%08x%08x", (unsigned)getpid(),
			 (unsigned)clock_now_ns());
		if (mkdirat(cgroup->parent_fd, cgroup->name, 0755) < 0)
			return -1;
		cgroup->fd = open_folder(cgroup->parent_fd, cgroup->name);
		if (cgroup->fd >= 0 && flock(cgroup->fd, LOCK_EX | LOCK_NB) == 0 &&
		    mkdirat(cgroup->fd, "worker", 0755) == 0)
			return 0;
		close_descriptor(&cgroup->fd);
		unlinkat(cgroup->parent_fd, cgroup->name, AT_REMOVEDIR);
	}
	errno = EAGAIN;
	return -1;
}

static int delegate_runs(int fd, uid_t uid, gid_t gid)
{
	if (faccessat(fd, "cgroup.kill", F_OK, 0) < 0) {
		errno = errno == ENOENT ? ENOSYS : errno; /* It came with Linux 5.14. */
		return -1;
	}
	if (write_text_at(fd, "cgroup.max.depth", MOST_DEPTH) < 0 || mkdirat(fd, "runs", 0755) < 0)
		return -1;
	/* To move a process takes the right to write cgroup.procs of the common ancestor. */
	if (fchownat(fd, "runs", uid, gid, 0) < 0)
		return -1;
	return fchownat(fd, "cgroup.procs", uid, gid, 0);
}

int cgroup_create(struct cgroup *cgroup, uid_t uid, gid_t gid)
{
	scoped_fd int root_fd = open_hierarchy();
	*cgroup = (struct cgroup){ .parent_fd = root_fd < 0 ? -1 : open_own(root_fd), .fd = -1 };
	if (cgroup->parent_fd < 0)
		return -1;
	remove_leftovers(cgroup->parent_fd);
	if (make_locked(cgroup) == 0 && delegate_runs(cgroup->fd, uid, gid) == 0)
		return 0;
	int saved = errno;
	cgroup_remove(cgroup);
	cgroup_close(cgroup);
	errno = saved;
	return -1;
}

int cgroup_enter(const struct cgroup *cgroup)
{
	if (write_text_at(cgroup->fd, "worker/cgroup.procs", "0") < 0)
		return -1;
	return open_folder(cgroup->fd, "runs");
}

void cgroup_remove(const struct cgroup *cgroup)
{
	if (cgroup->fd >= 0)
		kill_and_remove(cgroup->parent_fd, cgroup->name, cgroup->fd);
}

void cgroup_close(struct cgroup *cgroup)
{
	close_descriptor(&cgroup->fd);
	close_descriptor(&cgroup->parent_fd);
}
