/*
 * Puts the segments of one TCP connection back in order, and feeds each byte to a channel once.
 *
 * The order holds across both directions: a segment waits until all that it acknowledges has been
 * passed on, so no response overtakes its request. Segments in order are not copied.
 */
#pragma once

#include "capture/ledger/channel.h"
#include "capture/packets/frame.h"

struct tcp_direction { /* Positions count bytes from `origin`, and do not wrap. */
	uint32_t origin;
	bool started, finished;
	int64_t next;	 /* The first byte not yet passed on. */
	int64_t highest; /* The end of the furthest segment seen. */
	int64_t acked;	 /* What the peer has acknowledged. */
	double latest_s;
	ARRAY(struct segment *) held; /* By position, from `first_held` on. */
	size_t first_held;
};

struct tcp_window { /* The client's, which closes when the program does not take its data. */
	uint8_t shift;
	uint16_t segment_bytes;
	double closed_s; /* Since when it has had no room for a segment; NAN if it has. */
	double total_s;	 /* How long it was closed before that. */
};

struct tcp { /* Start it with tcp_init. */
	struct channel channel;
	struct tcp_direction directions[2];
	struct tcp_window window;
	struct stream_end stream_end;
	size_t held_bytes, *held_bytes_in_all;
	double syn_s, syn_ack_s;
	bool closed;
};

void tcp_init(struct tcp *tcp, const struct layer *layer, size_t *held_bytes_in_all);
/* Whether this is the SYN of another connection between the same ports. */
bool tcp_is_reopened(const struct tcp *tcp, enum side side, const struct datagram *datagram);
/* Whether it carries or acknowledges anything that no earlier segment did. */
bool tcp_is_news(const struct tcp *tcp, enum side side, const struct datagram *datagram);
/* Returns whether it is a retransmission. Closes the connection when it has ended. */
bool tcp_add(struct tcp *tcp, enum side side, const struct datagram *datagram, double time_s);
bool tcp_is_connecting(const struct tcp *tcp); /* Its SYN has had no answer. */
void tcp_close(struct tcp *tcp);	       /* Passes on what still waits. May be repeated. */
