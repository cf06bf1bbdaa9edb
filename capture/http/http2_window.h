/*
 * Whether HTTP/2's flow control (RFC 9113, 6.9) holds a server back.
 *
 * At the client, a grant is seen a round trip before the server can use it, so a window that is too
 * small may never look empty. What does show is that the server stops at exactly the byte up to
 * which some earlier grant allowed it to send, and goes on later.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HTTP2_FIRST_WINDOW_BYTES 65535

struct http2_window { /* Of a stream, or of the connection. Start it with http2_window_grant. */
	int64_t sent_bytes;
	int64_t size_bytes; /* The most that a grant has left open. */
	int64_t edges[8];   /* How far the latest grants let the server go, as a ring. */
	size_t grants;
	bool is_at_edge;
	double latest_s;
};

void http2_window_grant(struct http2_window *window, int64_t more_bytes);
/* Takes a whole DATA frame. Returns how long the server had been held back before it. */
double http2_window_use(struct http2_window *window, size_t bytes, double start_s, double end_s);
