/*
 * A client of a mirror. All come to one port: with or without TLS, and as to the real server or as
 * to a proxy. So each connection, and each tunnel in one, is judged by its first byte.
 */
#pragma once

#include "origin/faults.h"
#include "origin/mirror/errand.h"

struct visitor { /* Set the first two, and leave the rest zero. Must not move. */
	int64_t number, accepted_ns;
	int client_port;
	bool is_greeted, has_asked;
	bool is_unseen; /* It is part of a run, and the probe did not send it. */
	/* Where it meant to connect, if it or the probe has told. An address has no brackets. */
	char host[256];
	int port;
};

/* Call it in place of reading, until it is greeted. It starts TLS if that is what has come. */
enum flow visitor_greet(struct visitor *visitor, struct mirror_source *source,
			struct transport *transport, SSL_CTX *tls);
/* Answers a CONNECT, and returns false for any other request. */
bool visitor_open_tunnel(struct visitor *visitor, const struct errand_order *order);
/* As errand_start does, for any other. */
struct errand *visitor_answer(struct visitor *visitor, struct mirror_source *source,
			      const struct fate *fate, struct errand_order order);
/* Call it when its connection closes. */
void visitor_leave(const struct visitor *visitor, const struct mirror_source *source,
		   const struct transport *transport);
void visitor_report_gibberish(const struct visitor *visitor, const struct mirror_source *source);
