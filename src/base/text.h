/* Text from users and servers: comparing it, and making it safe to store and to print. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"

/* NULL equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline const char *text_or_empty(const char *text)
{
	return text ? text : "";
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `prefixes` ends with NULL. A NULL text starts with none. */
bool text_starts_with_any(const char *text, const char *const *prefixes);
bool text_ends_with(const char *text, const char *suffix);
/* Replaces every `old`, which is not empty. The caller frees the result. */
char *text_replace(const char *text, const char *old, const char *replacement) NEVER_NULL;

/* Any bytes as UTF-8 text: NUL and what is not UTF-8 become U+FFFD. The caller frees it. */
char *text_from_bytes(const void *bytes, size_t length) NEVER_NULL;

enum text_layout { KEEP_ONE_LINE, KEEP_LINES };
/* Spells out control characters, as \x1b, so that a terminal obeys none. The caller frees it. */
char *text_printable(const char *text, enum text_layout layout) NEVER_NULL;

size_t text_width(const char *text); /* In terminal columns. */
/* At most `width` columns, with an ellipsis in the middle. The caller frees it. */
char *text_shorten(const char *text, size_t width) NEVER_NULL;

/* Finds what a mistyped word was meant to be: start with `word`, and offer each candidate. */
struct suggestion {
	const char *word;
	const char *best; /* NULL while nothing offered is near. */
	size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

struct hint {
	char text[200];
};
/* "did you mean 'PREFIXbest'?", or `otherwise`. */
struct hint suggestion_hint(const struct suggestion *suggestion, const char *prefix,
			    const char *otherwise);
