/* The syntax of HTTP/1's lines (RFC 9112). They come without their ends, and are not copied. */
#pragma once

#include "capture/http/exchange.h"

size_t http1_method_bytes(const uint8_t *bytes, size_t length); /* How many could be a method's. */
bool http1_starts_message(enum side side, const uint8_t *bytes, size_t length);

/* Returns the protocol's static name, or NULL if this is no request line. */
const char *http1_parse_request_line(struct slice line, struct slice *method, struct slice *target);
/* Returns the status, or UNKNOWN if this is no status line. */
int64_t http1_parse_status_line(struct slice line);
bool http1_parse_header(struct slice line, struct slice *name, struct slice *value);
