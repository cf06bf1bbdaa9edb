/* What the two hellos, which TLS sends in the clear, say about a connection. */
#pragma once

#include "capture/tls/record.h"

struct tls_hello { /* All zeros is before any. */
	struct buffer message;
	bool done;  /* Nothing more is read. */
	bool valid; /* The fields below are set. */
	uint8_t random[TLS_RANDOM_BYTES];
	uint16_t version, suite; /* The server's choice. */
	bool names_http2;
	bool encrypt_then_mac, early_data;
	char server_name[256];
};

/*
 * Takes one side's handshake records until its first message is whole. Nothing that matters here
 * may change after a HelloRetryRequest (RFC 8446, 4.1.2 and 4.1.4), so the first is enough.
 */
void tls_hello_feed(struct tls_hello *hello, const struct piece *record_body);
