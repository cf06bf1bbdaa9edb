/*
 * What the protocol parsers share. Parsers stack: TCP feeds a channel, which finds out what it
 * carries and starts a parser; TLS and CONNECT feed a channel of their own in turn, which they know
 * only as a parser.
 *
 * Bytes that cannot be seen, because they were not captured or not decrypted, still travel up the
 * stack as a length. So each layer keeps counting through whatever it can, and estimates the rest.
 */
#pragma once

#include "capture/parse/keyring.h"
#include "capture/parse/slice.h"
#include "record/ledger.h"

#define REASON_TOO_MANY "it was one of too many open connections"
#define REASON_NOT_HTTP "it does not carry HTTP"
/* Any other cause of unseen bytes has given its own reason before they reach a parser. */
#define REASON_CUT "its packets were cut short by the capture's snap length"

enum side { CLIENT, SERVER };

static inline enum side other_side(enum side side)
{
	return side == CLIENT ? SERVER : CLIENT;
}

/* The next bytes of one direction. Until the run is finished, times count from its first packet. */
struct piece {
	enum side side;
	const uint8_t *bytes; /* NULL if they are unseen. */
	size_t length;
	double first_s, last_s; /* When its first and its last byte were captured. */
	/* A running total: how long the client has left the server's bytes unread, up to these. */
	double unread_s;
};

static inline void piece_skip(struct piece *piece, size_t length)
{
	if (piece->bytes)
		piece->bytes += length;
	piece->length -= length;
}

struct stream_end {
	double time_s;	 /* Of the first FIN or reset; NAN if the connection outlived the run. */
	enum side first; /* Who sent that. */
	bool server_finished; /* It closed its side in good order. */
};

struct connection_notes { /* What a row needs only until the run is finished. */
	/* Rows are written as the client sees them until then: it is `local`, and down is to it. */
	bool case_is_server;
	bool is_twin;		/* Another row stands for this connection, so this one will go. */
	bool hides_requests;	/* It could carry HTTP, and was not read to its end. */
	bool hides_multiplexed; /* It is HTTP/2 or 3, where turns do not count requests. */
};

struct dissection { /* One for all connections of a run. */
	struct ledger ledger;
	ARRAY(struct connection_notes) notes; /* For each connection. */
	struct keyring keyring;
	bool headers_only;
};

/* Where a parser works. It is copied freely, and stays valid after its connection has closed. */
struct layer {
	struct dissection *dissection;
	size_t connection; /* An index into the ledger. */
	int depth;	   /* How many layers of TLS and tunnels are around it. */
	bool encrypted;
	bool looks_multiplexed; /* It cannot be read, but has the shape of HTTP/2. */
	bool joined_late;	/* The stream's beginning was not captured. */
};

static inline struct connection *layer_connection(const struct layer *layer)
{
	return &layer->dissection->ledger.connections.items[layer->connection];
}

static inline struct connection_notes *layer_notes(const struct layer *layer)
{
	return &layer->dissection->notes.items[layer->connection];
}

/* For what TLS or a tunnel carries. */
static inline struct layer layer_within(const struct layer *outer, bool encrypted)
{
	return (struct layer){ outer->dissection, outer->connection, outer->depth + 1, encrypted };
}

/* A UTF-8 copy that lives as long as the ledger. */
const char *layer_keep(const struct layer *layer, struct slice text);

/* Marks the run as not exact. The connection keeps its first reason, which must be static. */
static inline void layer_obscure(const struct layer *layer, const char *reason)
{
	layer_notes(layer)->hides_requests = true;
	if (!layer_connection(layer)->opaque_reason)
		layer_connection(layer)->opaque_reason = reason;
}

struct parser { /* The first member of each protocol's own state. */
	void (*feed)(struct parser *parser, struct piece piece); /* Cut anywhere, never empty. */
	void (*close)(struct parser *parser, struct stream_end end); /* Also frees it. */
	/* Optional: how many of the side's next bytes it will only count, so they may be unseen. */
	size_t (*only_counts)(const struct parser *parser, enum side side);
};

static inline size_t parser_only_counts(const struct parser *parser, enum side side)
{
	return parser && parser->only_counts ? parser->only_counts(parser, side) : 0;
}

typedef struct parser *parser_new_fn(const struct layer *layer);
