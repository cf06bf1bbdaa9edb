/*
 * What the protocol readers share. Readers stack: TCP feeds a channel, which finds out what it
 * carries and starts a reader; TLS and CONNECT feed a channel of their own in turn.
 *
 * Bytes that cannot be seen, because they were not captured or not decrypted, still travel up the
 * stack as a length. So each layer keeps counting through whatever it can, and estimates the rest.
 */
#pragma once

#include "capture/dissector.h"
#include "capture/keyring.h"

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
};

static inline void piece_skip(struct piece *piece, size_t length)
{
	if (piece->bytes)
		piece->bytes += length;
	piece->length -= length;
}

struct ending {
	double time_s; /* Of the first FIN or reset; NAN if the connection outlived the run. */
	bool server_finished; /* It closed its side in good order. */
};

struct dissection { /* One for all connections of a run. */
	struct ledger ledger;
	struct keyring keyring;
	bool headers_only;
	bool hides_requests;	/* Some connection that could carry HTTP was not read to its end. */
	bool hides_multiplexed; /* One of those may be HTTP/2 or 3, which turns do not count. */
};

/* Where a reader works. It is copied freely, and stays valid after its connection has closed. */
struct site {
	struct dissection *dissection;
	size_t connection; /* An index into the ledger. */
	int depth;	   /* How many layers of TLS and tunnels are around it. */
	bool encrypted;
	bool joined_late; /* The stream's beginning was not captured. */
};

static inline struct connection *site_connection(const struct site *site)
{
	return &site->dissection->ledger.connections.items[site->connection];
}

/* Marks the run as not exact. The connection keeps its first reason, which must be static. */
static inline void site_obscure(const struct site *site, const char *reason)
{
	site->dissection->hides_requests = true;
	if (!site_connection(site)->opaque_reason)
		site_connection(site)->opaque_reason = reason;
}

struct reader { /* The first member of each protocol's own state. */
	void (*feed)(struct reader *reader, struct piece piece);    /* Cut anywhere, never empty. */
	void (*close)(struct reader *reader, struct ending ending); /* Also frees it. */
};
