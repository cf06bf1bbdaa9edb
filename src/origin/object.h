/* GET and HEAD of one file: validators, preconditions and ranges. */
#pragma once

#include <sys/stat.h>

#include "origin/response.h"

struct etag {
	char text[40]; /* With its quotes. */
};
struct etag object_etag(const struct stat *status);

/* Starts and fills the response, which takes over `fd`. */
void object_answer(const struct request *request, int fd, const struct stat *status,
		   bool ignore_range, struct response *response);
