/* The head of an HTTP/1 request, parsed from untrusted bytes. Does no I/O. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#define REQUEST_MOST_BYTES 16384 /* Of the request line and headers together. */

struct field {
	const char *name, *value;
};

struct request { /* All zeros is empty. Its strings last until the next parse. */
	const char *method, *target; /* As sent; NULL if the request line is malformed. */
	const char *path;	     /* Decoded, without leading or doubled slashes. */
	ARRAY(struct field) headers, parameters; /* The query's are decoded. */
	bool old_version;			 /* HTTP/1.0 */
	bool keep_alive; /* Never with a body: bodies are not read, so the next head is lost. */
	struct buffer head, url; /* What the strings point into. */
};

enum request_state { REQUEST_PARTIAL, REQUEST_WHOLE, REQUEST_MALFORMED, REQUEST_TOO_LARGE };

/* Parses the first head in `bytes`. When it is whole, `*used_bytes` is its length. */
enum request_state request_parse(struct request *request, const char *bytes, size_t length,
				 size_t *used_bytes);
void request_free(struct request *request);

/* The first value of that name, or NULL. */
const char *request_header(const struct request *request, const char *name);
const char *request_parameter(const struct request *request, const char *name);
const char *request_range(const struct request *request); /* Its Range header, or Azure's. */
bool request_is_head(const struct request *request);
