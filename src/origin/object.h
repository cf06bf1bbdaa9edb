/* GET and HEAD of one object: validators, preconditions and ranges. */
#pragma once

#include <sys/stat.h>

#include "origin/range.h"
#include "origin/response.h"

struct etag {
	char text[40]; /* With its quotes. */
};
struct etag object_etag(const struct stat *status);

struct object {
	int64_t size_bytes;
	const char *etag, *modified, *type; /* As their headers give them; each may be NULL. */
	bool ignores_range;
	const struct entry
		*entry; /* Where its bytes are in a mirror's file; NULL for a plain one. */
};

/* Fills `ranges` with the bytes that the answer would carry, and returns their number. */
int object_wanted(const struct request *request, const struct object *object,
		  struct range ranges[RANGE_MOST]);

/* These start and fill the response, which takes over `fd`. */
void object_answer(const struct request *request, const struct object *object, int fd,
		   struct response *response);
void object_answer_file(const struct request *request, int fd, const struct stat *status,
			bool ignore_range, struct response *response);
