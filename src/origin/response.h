/*
 * A response as a list of pieces, each some text or a stretch of one file. Start it, add headers
 * and body in any order, finish it, and then take its bytes with peek and advance.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#include "mirror/entry.h"
#include "origin/request.h"

#define RESPONSE_DATE_FORMAT "%a, %d %b %Y %H:%M:%S GMT"

struct piece {
	const struct buffer *text; /* NULL: the response's file. */
	int64_t offset, length;
};

struct response { /* Must not move; begins as RESPONSE_EMPTY. */
	int status;
	int file_fd; /* Owned. */
	struct buffer head;
	struct buffer text; /* Appending to it adds to the body. */
	ARRAY(struct piece) pieces;
	int64_t text_placed_bytes; /* How much of `text` the pieces hold so far. */
	size_t next_piece;
	int64_t sent_bytes, left_bytes;
	/* Of the body, still to be delivered. For a HEAD, the length to state, or -1 for none. */
	int64_t promised_bytes;
};
#define RESPONSE_EMPTY ((struct response){ .file_fd = -1 })

enum problem {
	PROBLEM_MALFORMED,
	PROBLEM_ARGUMENT,
	PROBLEM_TOO_LARGE,
	PROBLEM_DENIED,
	PROBLEM_NO_BUCKET,
	PROBLEM_NO_KEY,
	PROBLEM_METHOD,
	PROBLEM_PRECONDITION,
	PROBLEM_RANGE,
	PROBLEM_TOO_MANY,
	PROBLEM_INTERNAL,
	PROBLEM_UNSUPPORTED,
	PROBLEM_SLOW_DOWN,
	PROBLEM_NOT_MIRRORED,
	PROBLEM_UPSTREAM,
};

struct http_date {
	char text[64];
};
struct http_date response_format_date(time_t date);

void response_start(struct response *response, int status);
void response_start_xml(struct response *response, int status);
void response_start_problem(struct response *response, enum problem problem); /* S3's error. */
void response_add_header(struct response *response, const char *name, const char *value);
void response_add_line(struct response *response, const char *header); /* "Name: value" */
void response_add_file(struct response *response, int64_t offset, int64_t length);
/* The response's file is the entry's. From the first byte that it lacks, the rest is promised. */
void response_add_entry(struct response *response, const struct entry *entry, int64_t offset,
			int64_t length);
void response_finish(struct response *response, const struct request *request, bool keep_alive);
/* Ends a finished response half-way through its body, or its head if it has no body. */
void response_truncate(struct response *response);

/* Keeps part of the promise, once all else has been sent. */
void response_deliver(struct response *response, const char *bytes, int64_t length);

/* The next bytes, at most `most_bytes` of them, while any are left. */
struct piece response_peek(const struct response *response, int64_t most_bytes);
void response_advance(struct response *response, int64_t bytes); /* Within what was peeked. */
int64_t response_body_bytes_sent(const struct response *response);

void response_clear(struct response *response); /* Makes it ready to start again. */
void response_free(struct response *response);
