/* Bytes of a file that are in the page cache already, mapped so that they need not be copied. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct view { /* All zeros is closed. */
	const uint8_t *data;
	void *mapping;
	size_t mapped_bytes;
};

/* False, leaving it closed, if they must be read after all; the read tells of any trouble. */
bool view_open(struct view *view, const char *path, int64_t offset, int64_t length);
void view_close(struct view *view);
