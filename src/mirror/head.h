/* What a server said before its body. */
#pragma once

#include <stdint.h>

#include "base/strlist.h"

struct head { /* All zeros is empty. */
	int status;
	int64_t size_bytes;	/* Of the body, or of the whole object; -1 if unknown. */
	bool ignores_range;	/* It answered a request for a part with the whole. */
	bool redacted;		/* A secret was taken out of the body. */
	struct strlist headers; /* Each is "Name: value". */
};

void head_free(struct head *head);

/* Whether the line has a name, a colon and no control character. */
bool header_is_valid(const char *line);
/* Whether its name is one of the WORDS, or starts with one that ends in a dash. */
bool header_is_one_of(const char *line, const char *const *names);
/* Whether it is about one connection or about the framing of one message, and so never passed on.
 */
bool header_is_hop(const char *line);
const char *header_find(const struct strlist *headers, const char *name); /* Its value, or NULL. */

/* Whether both describe the same bytes: by their size and ETag, or without one, their date. */
bool head_same_version(const struct head *a, const struct head *b);
