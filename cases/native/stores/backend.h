/* What store.c asks of each kind of store, and what they share. */
#pragma once

#include "cases/native/stores/store.h"

/* These fill in the answer. They return 0, or -1 with request->err set. */
int file_read(struct store_request *request);
int mirrored_read(struct mirror *mirror, struct store_request *request);

struct http_client;
struct http_client *http_client_new(const struct store_settings *settings) NEVER_NULL;
void http_client_submit(struct http_client *client, struct store_request *request);
int64_t http_client_useful_connections(struct http_client *client, double requests,
				       int64_t bytes_each);
void http_client_cancel(struct http_client *client);
void http_client_free(struct http_client *client);

/* Notes the object's size, and gives the part of the range that lies inside it. */
struct store_extent {
	int64_t offset, length;
} request_extent(struct store_request *request, int64_t object_bytes);
/* Points `data` at room for `bytes`, keeping what has come; -1 past the request's limit. */
int request_reserve(struct store_request *request, int64_t bytes);
/* Checks the answer (`result` is 0 or -1), names the location in any error, and calls `done`. */
void request_finish(struct store_request *request, int result);
