/* Growable bytes, always followed by a NUL so that they serve as text too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

#define REPLACEMENT_CHARACTER 0xfffd

struct buffer { /* All zeros is empty. */
	char *data;
	size_t length, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
/* A surrogate, or a number past the end of Unicode, becomes the replacement character. */
void buffer_add_utf8(struct buffer *buffer, uint32_t code_point);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Room for `length` more bytes at the end; fill some, then buffer_set_length. */
char *buffer_reserve(struct buffer *buffer, size_t length) NEVER_NULL;
void buffer_set_length(struct buffer *buffer, size_t length); /* Within what is reserved. */
void buffer_drop_front(struct buffer *buffer, size_t length);
const char *buffer_text(const struct buffer *buffer) NEVER_NULL; /* Valid until the next change. */
char *buffer_take(struct buffer *buffer) NEVER_NULL; /* The caller frees it; the buffer is empty. */
void buffer_free(struct buffer *buffer);
#define scoped_buffer __attribute__((cleanup(buffer_free)))
