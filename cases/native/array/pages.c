#include "cases/native/array/pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/units.h"

#define CACHE_LINE_BYTES 64

int pages_reserve(struct pages *pages, size_t bytes, size_t kept_bytes, struct error *err)
{
	if (pages->data && bytes <= pages->capacity)
		return 0;
	size_t alignment = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES;
	/* Compressed chunks differ a little in size; the spare room costs nothing until touched. */
	size_t capacity = bytes + (pages->data ? bytes / 4 : 1);
	void *data;
	if (posix_memalign(&data, alignment, capacity) != 0)
		return error_system(err, "not enough memory for %s",
				    format_bytes((double)bytes).text);
	if (alignment == HUGE_PAGE_BYTES)
		madvise(data, bytes - bytes % HUGE_PAGE_BYTES, MADV_HUGEPAGE);
	if (pages->data)
		memcpy(data, pages->data, kept_bytes);
	free(pages->data);
	*pages = (struct pages){ data, capacity };
	return 0;
}

void pages_free(struct pages *pages)
{
	free(pages->data);
	*pages = (struct pages){ 0 };
}
