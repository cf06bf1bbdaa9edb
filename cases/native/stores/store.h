/*
 * Reads bytes from any location (see location.h). Remote requests share one thread and its pool of
 * connections, and are tried again when that may help. The thread starts with the first remote
 * request: a forked process must make a store of its own, and leave its parent's alone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"
#include "cases/native/array/pages.h"

#define STORE_TO_END INT64_C(-1)

struct store_settings {
	int64_t retries;
	double stall_s;	 /* An attempt that receives nothing for so long is given up. */
	bool signs_urls; /* Also https:// URLs of S3, as a recorded run has them, and not only
			    s3://. */
	bool denied_is_missing; /* S3's 403 counts as a 404, where something may be missing. */
	struct mirror *mirror;	/* If not NULL, it stands in for every server. */
};
#define STORE_DEFAULTS                       \
	{                                    \
		.retries = 10, .stall_s = 10 \
	}

struct store_range {
	const char *location;
	int64_t offset;	     /* Negative: so far before the end. */
	int64_t length;	     /* Or STORE_TO_END. */
	int64_t most_bytes;  /* With STORE_TO_END, more than this is an error. */
	uint8_t *into;	     /* Room for `length` bytes; NULL to use the request's own memory. */
	bool may_be_missing; /* A 404, or no such file, sets `missing` and is no error. */
	bool may_be_short;   /* The object may end before the range does. */
	bool keeps_redirect; /* A redirect is an answer, and is not followed. */
	/* To repeat a recorded HTTP request: its data is only counted, and a 4xx is an answer. */
	const char *replay_method, *replay_range;
};

/* Start from all zeros. Reusing a request reuses its memory and its open file. */
struct store_request {
	struct store_range range;
	void (*done)(struct store_request *request); /* For store_submit. */
	void *user;
	/* May be NULL. Called like `done`, whenever the body of a remote answer starts to come. */
	void (*began)(struct store_request *request);

	/* The answer. */
	bool failed, missing;
	struct error err; /* If it failed; names the location. */
	uint8_t *data;	  /* `into`, or the request's own until its next use. */
	size_t data_bytes;
	int64_t object_bytes; /* Of the whole object; -1 if the server did not say. */

	/* The store's own. */
	struct pages memory;
	char *open_path;
	int open_fd;
	int64_t open_bytes;
};
void store_request_free(struct store_request *request);
#define scoped_store_request __attribute__((cleanup(store_request_free)))

struct store;
struct store *store_new(const struct store_settings *settings) NEVER_NULL;
void store_free(struct store *store); /* Once every request is done. Accepts NULL. */

/*
 * Starts a request, from any thread; it and its location must live until `done` is called, once.
 * For a remote location that is on the store's thread, so it must be quick and never wait for the
 * store. A file is read, and `done` called, before this returns. The caller limits how many are
 * in flight.
 */
void store_submit(struct store *store, struct store_request *request);

/*
 * How many of so many requests are worth having in flight, where each needs a connection of its
 * own. It goes by the latest answer, and gives INT64_MAX if it knows of no reason to hold back.
 */
int64_t store_useful_connections(struct store *store, double requests, int64_t bytes_each);

/* Makes every request in flight fail soon. */
void store_cancel(struct store *store);

/* Reads `range` and waits, from any thread. Returns 0 with the answer in `request`, or -1. */
int store_read(struct store *store, struct store_range range, struct store_request *request,
	       struct error *err);

/*
 * For an object whose server does not tell its size, and so serves no ranges either: fetches all of
 * it, and answers from memory from then on. No request may be in flight. Returns its size, or -1.
 */
int64_t store_keep_whole(struct store *store, const char *location, struct error *err);
