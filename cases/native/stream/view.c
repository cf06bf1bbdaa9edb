#include "cases/native/stream/view.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* Before Linux 5.14 it fails, and the bytes are read. */
#endif

/* What is not cached is left to read(2), which many network file systems serve far better. */
static bool is_cached(const struct view *view, size_t page_bytes)
{
	size_t count = howmany(view->mapped_bytes, page_bytes);
	scoped_free unsigned char *states = xmalloc(count);
	return mincore(view->mapping, view->mapped_bytes, states) == 0 && !memchr(states, 0, count);
}

bool view_open(struct view *view, const char *path, int64_t offset, int64_t length)
{
	int64_t page_bytes = sysconf(_SC_PAGESIZE), lead = offset % page_bytes;
	size_t bytes = (size_t)(lead + length);
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || lseek(fd, 0, SEEK_END) - offset < length)
		return false;
	uint8_t *mapping = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, offset - lead);
	if (mapping == MAP_FAILED)
		return false;
	*view = (struct view){ mapping + lead, mapping, bytes };
	/* Unlike touching the pages, this fails with an error rather than SIGBUS. */
	if (!is_cached(view, (size_t)page_bytes) || madvise(mapping, bytes, MADV_POPULATE_READ) < 0)
		view_close(view);
	return view->data != NULL;
}

void view_close(struct view *view)
{
	if (view->mapping)
		munmap(view->mapping, view->mapped_bytes);
	*view = (struct view){ 0 };
}
