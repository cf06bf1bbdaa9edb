/* Local files, read on the caller's thread so that the bytes are still in its cache when decoded.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cases/native/stores/backend.h"
#include "cases/native/stores/location.h"

static int open_file(struct store_request *request, const char *path)
{
	if (text_equal(request->open_path, path))
		return 0;
	struct stat info;
	/* Without O_NONBLOCK, opening a FIFO would hang. */
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	request->missing = fd < 0 && (errno == ENOENT || errno == ENOTDIR);
	if (request->missing)
		return 0;
	if (fd < 0 || fstat(fd, &info) < 0)
		return error_input(&request->err, "%m");
	if (!S_ISREG(info.st_mode))
		return error_input(&request->err, "it is not a regular file");
	if (request->open_path)
		close(request->open_fd);
	free(request->open_path);
	request->open_path = xstrdup(path);
	request->open_bytes = info.st_size;
	request->open_fd = fd;
	fd = -1;
	return 0;
}

int file_read(struct store_request *request)
{
	const struct store_range *range = &request->range;
	if (open_file(request, location_path(range->location)) < 0)
		return -1;
	if (request->missing)
		return 0;
	struct store_extent extent = request_extent(request, request->open_bytes);
	int64_t start = extent.offset, wanted = extent.length;
	if (request_reserve(request, wanted) < 0)
		return -1;
	for (int64_t done = 0; done < wanted; request->data_bytes = (size_t)done) {
		ssize_t got = pread(request->open_fd, request->data + done, (size_t)(wanted - done),
				    start + done);
		if (got < 0 && errno != EINTR)
			return error_system(&request->err, "%m");
		if (got == 0)
			return error_input(&request->err, "it shrank while it was read");
		done += MAX(got, 0);
	}
	return 0;
}
