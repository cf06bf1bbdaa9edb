/* Checked reading of untrusted bytes: a false length cannot reach past the buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A read past the end yields zeros and sets `failed` for good, so a parser checks once. */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* NULL when too few bytes remain. */
static inline const uint8_t *cursor_take(struct cursor *in, size_t length)
{
	if (in->failed || length > in->left) {
		*in = (struct cursor){ .failed = true };
		return NULL;
	}
	const uint8_t *bytes = in->at;
	if (length)
		in->at += length;
	in->left -= length;
	return bytes;
}

/* A big-endian number of one to four bytes. */
static inline uint32_t cursor_number(struct cursor *in, size_t width)
{
	const uint8_t *bytes = cursor_take(in, width);
	uint32_t value = 0;
	for (size_t i = 0; bytes && i < width; i++)
		value = value << 8 | bytes[i];
	return value;
}

static inline struct cursor cursor_part(struct cursor *in, size_t length)
{
	const uint8_t *bytes = cursor_take(in, length);
	return (struct cursor){ bytes, bytes ? length : 0, in->failed };
}

/* A part that follows its own length, which is `width` bytes wide. */
static inline struct cursor cursor_vector(struct cursor *in, size_t width)
{
	return cursor_part(in, cursor_number(in, width));
}
