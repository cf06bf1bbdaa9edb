/*
 * Steps through JSON without building a tree. An index may have millions of values, of which one
 * read needs a few, and its strings may hold \u0000, which cJSON cuts them at.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

struct scanner {
	const char *at, *end;
};

/* Each passes over white space first. After false, `at` is near the fault. */
char scan_peek(struct scanner *scanner); /* NUL at the end. */
bool scan_char(struct scanner *scanner, char wanted);
bool scan_string(struct scanner *scanner, struct buffer *out); /* Replaces what `out` held. */
bool scan_count(struct scanner *scanner, int64_t *count);      /* Up to 18 digits. */
/* Passes over any value. Inside lists and objects it only matches quotes and counts brackets. */
bool scan_skip(struct scanner *scanner);

/* Calls `visit` for each member of an object; it must pass over the value, or return false. */
typedef bool member_visitor(void *user, const struct buffer *key, struct scanner *value);
bool scan_object(struct scanner *scanner, member_visitor *visit, void *user);
