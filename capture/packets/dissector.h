/*
 * Packets in, a ledger and the network figures out. A dissector does no I/O and keeps no packet, so
 * it treats a live capture, a saved file and a fuzzer alike. One serves one run, on one thread at a
 * time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/source.h"

struct packet {
	int64_t time_ns; /* On any clock, if it is the same for the whole run. */
	int link_type;	 /* LINKTYPE_ or DLT_ */
	const uint8_t *bytes;
	size_t captured_bytes, frame_bytes;
	uint32_t interface; /* Tells apart the interfaces of one file; else 0. */
};

/* One direction of a connection. An IPv4 address is mapped, as ::ffff:a.b.c.d. */
struct flow_ends {
	uint8_t source[16], destination[16];
	uint16_t source_port, destination_port; /* In host order. */
	uint8_t ip_protocol;
};

enum { CASE_HAS_SOURCE = 1, CASE_HAS_DESTINATION = 2 };

struct dissector_hooks { /* Either may be NULL. */
	void *user;
	/* Which ends belong to the case. Without an answer (0), the client is taken to be it. */
	unsigned (*case_ends)(void *user, const struct flow_ends *flow);
	/* A TLS key is missing: the chance to call dissector_add_keys, so that no queue builds up.
	 */
	void (*want_keys)(void *user);
};

struct dissector;
struct dissector *dissector_new(const struct dissector_hooks *hooks, bool headers_only);
void dissector_free(struct dissector *dissector); /* Accepts NULL. */

bool dissector_knows_link_type(int link_type);
void dissector_add_packet(struct dissector *dissector, const struct packet *packet);
/* Whole lines in the SSLKEYLOGFILE format, before or after the packets that need them. */
void dissector_add_keys(struct dissector *dissector, const char *lines, size_t length);
/* Whether a key came only after its connection had stopped waiting for it. */
bool dissector_had_late_keys(const struct dissector *dissector);
/* Whether more connections were open at once than can be followed. */
bool dissector_lost_track(const struct dissector *dissector);
/* A span of the result starts at this time. It may be told a few seconds late. */
void dissector_add_boundary(struct dissector *dissector, int64_t time_ns);
struct capture_totals dissector_totals(const struct dissector *dissector); /* So far. */
/* As a capture source's peek, but for the attribution. */
void dissector_peek(struct dissector *dissector, const struct run_block *block,
		    struct capture_report *report);

/*
 * Ends all streams, and fills an empty report, but for its attribution. It is not exact if its
 * dropped_packets say so. After this, only free is allowed.
 */
void dissector_finish(struct dissector *dissector, const struct run_timeline *run,
		      struct capture_report *report);
