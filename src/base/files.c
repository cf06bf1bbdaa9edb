#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"

#define READ_STEP_BYTES 16384

void close_descriptor(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
	*stream = NULL;
}

int read_all(int fd, size_t most_bytes, struct buffer *out)
{
	for (size_t total = 0; total <= most_bytes;) {
		ssize_t got = read(fd, buffer_reserve(out, READ_STEP_BYTES), READ_STEP_BYTES);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return (int)got;
		buffer_set_length(out, out->length + (size_t)got);
		total += (size_t)got;
	}
	errno = EFBIG;
	return -1;
}

int write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t put = write(fd, (const char *)bytes + done, length - done);
		if (put < 0 && errno != EINTR)
			return -1;
		done += put < 0 ? 0 : (size_t)put;
	}
	return 0;
}

int read_file_at(int dir_fd, const char *path, size_t most_bytes, struct buffer *out)
{
	scoped_fd int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -1 : read_all(fd, most_bytes, out);
}

int write_text_at(int dir_fd, const char *path, const char *text)
{
	scoped_fd int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

int make_folders(const char *path, mode_t mode)
{
	scoped_free char *partial = xasprintf("%s/", path);
	for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(partial, mode) < 0 && errno != EEXIST)
			return -1;
	}
	return 0;
}

static int remove_at(int dir_fd, const char *name)
{
	if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (fchmodat(dir_fd, name, 0700, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
		return 0;
	scoped_fd int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return -1;
	fd = -1;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			remove_at(dirfd(folder), entry->d_name); /* A failure shows below. */
	closedir(folder);
	return unlinkat(dir_fd, name, AT_REMOVEDIR);
}

int remove_tree(const char *path)
{
	return remove_at(AT_FDCWD, path);
}

bool is_same_file(const char *path, const char *other_path)
{
	struct stat one, other;
	return stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

int read_user_file(const char *path, size_t most_bytes, struct buffer *out, struct error *err)
{
	if (read_file_at(AT_FDCWD, path, most_bytes, out) == 0)
		return 0;
	if (errno == EFBIG)
		return error_input(err, "%s is larger than the limit of %s", path,
				   format_bytes((double)most_bytes).text);
	return error_input(err, "cannot read %s: %m", path);
}

char *find_program(const char *name, const char *search_path)
{
	scoped_strlist struct strlist folders = { 0 };
	if (strchr(name, '/'))
		return access(name, F_OK) == 0 ? xstrdup(name) : NULL;
	strlist_split(&folders, search_path ? search_path : "/bin:/usr/bin", ':');
	array_each(folder, &folders) {
		struct stat info;
		scoped_free char *path = xasprintf("%s/%s", **folder ? *folder : ".", name);
		if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0)
			return take(path);
	}
	return NULL;
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}
