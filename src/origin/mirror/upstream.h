/* Requests to the real servers, on the origin's event loop. No redirect is followed. */
#pragma once

#include <event2/event.h>

#include "base/buffer.h"
#include "mirror/head.h"

struct query {
	bool is_head;
	char *url;
	struct strlist headers;
};
void query_copy(struct query *copy, const struct query *query);
void query_free(struct query *query);
#define scoped_query __attribute__((cleanup(query_free)))

struct fetch { /* What has come so far. */
	bool has_head, done;
	struct head head;   /* Its size is that of this body. */
	struct buffer body; /* The owner takes from it, and then calls fetch_resume. */
	char *failure;	    /* Once it is done: why it is not complete, or NULL. */
};

struct upstream;
/* It will not connect to `own_port` on loopback. NULL with err set. */
struct upstream *upstream_new(struct event_base *events, int own_port, struct error *err);
void upstream_free(struct upstream *upstream); /* After its fetches. Accepts NULL. */

/* `wake` is made active whenever more has come. */
struct fetch *fetch_start(struct upstream *upstream, const struct query *query,
			  struct event *wake) NEVER_NULL;
/* Lets it go on until the body holds `most_bytes`. */
void fetch_resume(struct fetch *fetch, size_t most_bytes);
void fetch_free(struct fetch *fetch); /* Accepts NULL. */
