/* A part of a text, which need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

struct stretch {
	const char *start, *end;
};

#define NO_STRETCH ((struct stretch){ 0 })

static inline struct stretch stretch_of(const char *text)
{
	return (struct stretch){ text, text + strlen(text) };
}

static inline size_t stretch_length(struct stretch stretch)
{
	return (size_t)(stretch.end - stretch.start);
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Whether it is one of the WORDS, in upper or lower case. */
static inline bool stretch_is_one_of(struct stretch stretch, const char *const *words)
{
	size_t length = stretch_length(stretch);
	for (; length && *words; words++)
		if ((**words | 0x20) == (*stretch.start | 0x20) &&
		    strncasecmp(*words, stretch.start, length) == 0 && !(*words)[length])
			return true;
	return false;
}
