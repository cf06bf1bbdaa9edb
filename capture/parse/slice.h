/* Text off the wire, which no NUL ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/buffer.h"

struct slice {
	const char *at;
	size_t length;
};

static inline struct slice text_slice(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
	return (struct slice){ buffer_text(buffer), buffer->length };
}

/* Both ignore case. */
static inline bool slice_is(struct slice slice, const char *text)
{
	return slice.length == strlen(text) && strncasecmp(slice.at, text, slice.length) == 0;
}
bool slice_has(struct slice slice, const char *word);

/* Consumes leading digits. UNKNOWN if there are none, or more than any real size has. */
int64_t slice_take_number(struct slice *slice, int base);
bool slice_take_prefix(struct slice *slice, const char *prefix); /* Ignores case. */
