/* A non-blocking socket, with or without TLS. */
#pragma once

#include <openssl/ssl.h>

#include "origin/response.h"

struct transport { /* Must not move while open. */
	int fd;
	SSL *session;	       /* NULL without TLS. */
	struct buffer records; /* Encrypted, and on their way to the socket. */
	size_t flushed_bytes;  /* Of those. */
};

enum flow { FLOW_DONE, FLOW_BLOCKED, FLOW_ENDED };

/* Takes over `fd`, and must be closed even if it fails. `tls` may be NULL. */
bool transport_open(struct transport *transport, int fd, SSL_CTX *tls);
bool transport_start_tls(struct transport *transport, SSL_CTX *tls); /* On one opened without. */
void transport_close(struct transport *transport);

/* Appends what has come. FLOW_DONE: `input` now holds `most_bytes`, and there may be more. */
enum flow transport_receive(struct transport *transport, struct buffer *input, size_t most_bytes);
/* Takes up to `most_bytes` from the response, which shows how many it was. Flush first. */
enum flow transport_send(struct transport *transport, struct response *response,
			 int64_t most_bytes);
/* Sends what TLS has left waiting, whether from sending, receiving or saying goodbye. */
enum flow transport_flush(struct transport *transport);

void transport_say_goodbye(struct transport *transport);
void transport_reset_at_close(struct transport *transport);
