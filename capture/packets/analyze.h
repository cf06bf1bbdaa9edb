/* A saved capture as one run. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "record/result.h"

struct analyze_options {
	const char *path; /* "-" is stdin */
	struct strlist keylog_paths;
	/* May be NULL. The total is 0 for a pipe. */
	void (*on_progress)(void *user, int64_t done_bytes, int64_t total_bytes);
	void *user;
};

/*
 * Reads a pcap or pcapng into a result fresh from result_init. A capture that is cut short or
 * damaged gives 0, all that came before, and a warning in result->reason, which is otherwise NULL.
 * A file that is no capture, or has no link type that we read, is bad input.
 */
int analyze_capture(const struct analyze_options *options, struct result *result,
		    struct error *err);
