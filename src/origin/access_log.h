/* One line of JSON for each request. */
#pragma once

#include "origin/faults.h"
#include "origin/response.h"

struct exchange {
	struct request request;
	struct fate fate;
	struct response response;
	int64_t arrived_ns, answered_ns;
};

/* Call it when the response has been sent, or never will be. Returns 0, or -1 with errno set. */
int access_log_write(int fd, int64_t connection, const struct exchange *exchange);
