/* Takes a captured frame apart: link layer, IPv4 or IPv6, and the TCP or UDP header. */
#pragma once

#include "capture/packets/dissector.h"

enum { TCP_FIN = 0x01, TCP_SYN = 0x02, TCP_RST = 0x04, TCP_ACK = 0x10 };

struct datagram {
	struct flow_ends ends; /* Padding is zero, so that it serves as a key. */
	uint64_t device;       /* Differs between devices, as far as the capture tells. */
	bool device_is_vague;  /* Linux cooked v1 may show two devices alike. */
	uint32_t ip_id;
	size_t ip_bytes;
	bool has_ports; /* A TCP or UDP header was read. */
	uint32_t seq, ack;
	uint8_t flags;
	uint16_t window;
	uint8_t window_shift;	/* From a SYN's options, or 0. */
	uint16_t segment_bytes; /* Likewise, the largest that it accepts. */
	const uint8_t *payload;
	size_t payload_bytes, captured_bytes; /* The snap length may cut the payload short. */
};

/* Later fragments lack a transport header, so they borrow it from their first. */
struct fragment_memory { /* All zeros is empty. */
	struct first_fragment {
		struct datagram datagram;
		size_t header_bytes;
	} firsts[64];
	size_t count;
};

/* False for a frame that holds no IP packet. The payload points into the packet. */
bool frame_decode(const struct packet *packet, struct fragment_memory *fragments,
		  struct datagram *out);
