#include "cases/native/hdf5/download.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

/* In one request, as a download goes, straight into the new file's pages. */
static int fill_copy(struct reading *reading, int fd, const char *path, struct error *err)
{
	scoped_store_request struct store_request request = { 0 };
	int64_t bytes = reading_fetch_size(reading, err);
	if (bytes <= 0)
		return bytes ? -1 : error_input(err, "%s is empty", reading->location);
	uint8_t *pages = MAP_FAILED;
	if ((errno = posix_fallocate(fd, 0, bytes)) == 0)
		pages = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED)
		return error_system(err, "cannot write %s: %m", path);
	struct store_range range = { reading->location, 0, bytes, .into = pages };
	int result = store_read(reading->store, range, &request, err);
	munmap(pages, (size_t)bytes);
	return result;
}

static int open_nameless_beside(const char *path)
{
	scoped_free char *copy = xstrdup(path);
	if (access(path, F_OK) == 0)
		return -1;
	return open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

static int give_name(int fd, const char *path, struct error *err)
{
	scoped_free char *own = xasprintf("/proc/self/fd/%d", fd);
	if (linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0)
		return error_input(err, "cannot create %s: %m", path);
	return 0;
}

/*
 * Half a copy has the right size and opens, with zeros for data. So it gets its name only when it
 * is whole, on the file systems that allow that.
 */
int download_file(struct reading *reading, const char *path, struct error *err)
{
	scoped_fd int fd = open_nameless_beside(path);
	bool is_named = fd < 0;
	if (is_named && (fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
		return error_input(err, "cannot create %s: %m", path);
	reading_mark_opening(reading, "download");
	if (fill_copy(reading, fd, path, err) < 0) {
		if (is_named)
			unlink(path);
		return -1;
	}
	reading_mark_opening(reading, "open");
	return is_named ? 0 : give_name(fd, path, err);
}
