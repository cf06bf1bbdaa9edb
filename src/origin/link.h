/*
 * A link of limited bandwidth. A sender books the link for one short slice at a time and sends when
 * its slice ends. Slices go to those who ask first, so senders take turns and share it evenly.
 */
#pragma once

#include <stdint.h>

struct link {
	double ns_per_byte; /* 0: no limit. */
	int64_t free_ns;    /* When the last slice booked ends. */
};

struct link link_of_mbit(double mbit_per_s); /* 0: no limit. */
int64_t link_slice_bytes(const struct link *link);
/* Books bytes that have been ready since `ready_ns`, and returns when they may be sent. */
int64_t link_book(struct link *link, int64_t bytes, int64_t ready_ns, int64_t now_ns);

/* TCP's slow start: a connection sends one window in each round trip, and a full one doubles. */
struct window {		       /* All zeros is no limit. */
	int64_t round_trip_ns; /* Set only this. */
	int64_t size_bytes, sent_bytes;
	int64_t opened_ns; /* When this round trip began. */
};

/* Like link_book, but may cut `*bytes` to what the window has left. */
int64_t window_book(struct window *window, int64_t *bytes, int64_t ready_ns);
