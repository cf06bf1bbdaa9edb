/* What store.c asks of each kind of store, and what they share. */
#pragma once

#include "cases/native/stores/store.h"

/* Fills in the answer. Returns 0, or -1 with request->err set. */
int file_read(struct store_request *request);

struct http_client;
struct http_client *http_client_new(const struct store_settings *settings) NEVER_NULL;
void http_client_submit(struct http_client *client, struct store_request *request);
void http_client_cancel(struct http_client *client);
void http_client_free(struct http_client *client);

/* Points `data` at room for `bytes`, keeping what has come; -1 past the request's limit. */
int request_reserve(struct store_request *request, int64_t bytes);
/* Checks the answer (`result` is 0 or -1), names the location in any error, and calls `done`. */
void request_finish(struct store_request *request, int result);
