/*
 * A client of a mirror. All come to one port: with or without TLS, and as to the real server or as
 * to a proxy. So each connection, and each tunnel in one, is recognised by its first byte.
 */
#pragma once

#include "origin/faults.h"
#include "origin/mirror/retrieval.h"

struct client { /* Set the first two, and leave the rest zero. Must not move. */
	int64_t number, accepted_ns;
	int client_port;
	bool is_greeted, has_asked;
	bool is_unseen; /* It is part of a run, and the probe did not send it. */
	/* Where it meant to connect, if it or the probe has told. An address has no brackets. */
	char host[256];
	int port;
};

/* Call it in place of reading, until it is greeted. It starts TLS if that is what has come. */
enum flow client_greet(struct client *client, struct mirror_source *source,
		       struct transport *transport, SSL_CTX *tls);
/* Answers a CONNECT, and returns false for any other request. */
bool client_open_tunnel(struct client *client, const struct retrieval_order *order);
/* As retrieval_start does, for any other. */
struct retrieval *client_answer(struct client *client, struct mirror_source *source,
				const struct fate *fate, struct retrieval_order order);
/* Call it when its connection closes. */
void client_leave(const struct client *client, const struct mirror_source *source,
		  const struct transport *transport);
void client_report_malformed(const struct client *client, const struct mirror_source *source);
