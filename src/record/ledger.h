/* What a run read and wrote: a row for each request, connection, file and file access. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "record/figures.h"
#include "record/files.h"

struct request {
	const char *protocol; /* HTTP/1.0, HTTP/1.1 or HTTP/2 */
	const char *method;
	const char *url;   /* Absolute, and redacted. */
	const char *range; /* The Range header as sent. */
	const char *content_range, *content_type, *content_encoding, *location, *retry_after;
	const char *cache;    /* "hit" or "miss", where a cache on the way says so. */
	const char *ended_by; /* "client" or "server", if that side broke it off. */
	const char *site;
	int64_t object; /* From ledger_object. */
	int64_t connection;
	int64_t phase;			/* An index into the result's phases. */
	int64_t range_start, range_end; /* Inclusive; an open or suffix range as it was answered. */
	int64_t http_status;
	int64_t body_bytes, body_bytes_up;
	int64_t content_length; /* Of the response, whether or not so much came. */
	double start_s, sent_s; /* The request's first and last byte. */
	double response_start_s;
	double end_s;		/* The response's last byte, or when the request was given up. */
	double continue_wait_s; /* How long its body was held back for "100 Continue". */
	/* How long, while the response was coming, the client had not taken what had come. */
	double unread_s;
	double window_wait_s; /* How long the client's HTTP/2 window let the server send no more. */
	bool complete;	      /* The whole response arrived. */
	bool exact;	      /* Read as HTTP, rather than estimated from who spoke when. */
};

/* The values of a connection's `failure`. */
#define FAILURE_UNANSWERED "unanswered"
#define FAILURE_REFUSED "refused"
#define FAILURE_UNREACHABLE "unreachable"
#define FAILURE_TLS "tls"
#define FAILURE_LOOKUP "lookup"

/* The transport of a row that is no connection, but the look-up of its `server_name`. */
#define TRANSPORT_LOOKUP "lookup"

struct connection {
	const char *transport;	  /* tcp, udp, other or lookup */
	const char *local, *peer; /* 127.0.0.1:80, [::1]:80 */
	const char *server_name;
	const char *protocol;	   /* HTTP/1.1, HTTP/2, DNS, QUIC, or "opaque" */
	const char *tls;	   /* "TLS 1.3"; NULL without TLS. */
	const char *opaque_reason; /* Why it could not be read, in the user's words. */
	/* How it failed to open, which took from start_s to end_s; and a clause that says more. */
	const char *failure, *failure_detail;
	int64_t connection; /* From 1, in the order of the first packets. */
	int64_t packets_down, packets_up;
	int64_t wire_bytes_down, wire_bytes_up;
	int64_t frame_bytes_down, frame_bytes_up; /* With link headers. */
	int64_t retransmits;
	int64_t window_bytes;  /* The client's HTTP/2 window, if the server ever used it up. */
	double lookup_s;       /* How long it took to look up its name, just before start_s. */
	double start_s, end_s; /* Its first and last packet. */
	double connect_s, handshake_s; /* How long the TCP and the TLS handshake took. */
	bool internal;		       /* Both ends are in the case: left out of the figures. */
};

struct ledger { /* All zeros is empty. */
	/* In the order sent; `seq` is the index + 1. None is on an internal connection. */
	ARRAY(struct request) requests;
	ARRAY(struct connection) connections;
	ARRAY(struct file) files;
	ARRAY(struct file_access) file_accesses; /* In the order begun. */
	int64_t object_count;
	size_t requests_left_out; /* By a reader that wanted only the first so many. */
	/*
	 * These own the rows' text. A captured ledger interns it, so the rules may compare
	 * addresses; a loaded one copies it.
	 */
	struct map strings;
	struct obstack *copies;
};

/* Each appends a row with every value unknown. The address holds until the next is added. */
struct request *ledger_add_request(struct ledger *ledger);
struct connection *ledger_add_connection(struct ledger *ledger);
/* Numbers the objects from 1, by url_identity. Give it the URL before redaction, if you have it. */
int64_t ledger_object(struct ledger *ledger, const char *url);
/* A copy that lives as long as the ledger. Much quicker than interning texts that all differ. */
const char *ledger_copy(struct ledger *ledger, const char *text, size_t length);
void ledger_free(struct ledger *ledger);
