/* One request to a mirror, for as long as its response waits on the real server. */
#pragma once

#include "origin/mirror/source.h"
#include "origin/transport.h"

struct retrieval;

struct retrieval_order { /* The request, the response and the event must outlive the retrieval. */
	const struct request *request; /* A GET or a HEAD. */
	struct response *response;
	struct event *wake; /* Made active when the retrieval may be able to advance. */
	bool is_tls, ignore_range;
	int port; /* That the client meant to connect to, or 0. */
};

/* Returns NULL if the response is started and filled already. */
struct retrieval *retrieval_start(struct mirror_source *source,
				  const struct retrieval_order *order);
/*
 * Call it until the response is started, and then whenever all is sent but for promised bytes.
 * FLOW_DONE: the response has gained something. FLOW_ENDED: the promise cannot be kept.
 */
enum flow retrieval_advance(struct retrieval *retrieval);
void retrieval_free(struct retrieval *retrieval); /* Accepts NULL. */
