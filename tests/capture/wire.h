/* Scripts one side of a conversation after the other as packets, and dissects them. */
#pragma once

#include "base/buffer.h"
#include "capture/packets/frame.h"
#include "capture/parse/parser.h"
#include "tests/capture/finish.h"
#include "tests/unit.h"

enum { LINK_RAW = 101 };

struct wire {
	struct dissector *dissector;
	struct result result;
	int64_t time_ns; /* Of the next packet. It moves only when a test moves it. */
	uint32_t interface;
	uint16_t ports[2];
	uint32_t seqs[2];
	bool window_is_closed;
	size_t snap_bytes; /* Of payload; 0 for all. */
	struct buffer text;
};

void wire_start(struct wire *wire, const struct dissector_hooks *hooks, bool headers_only);
void wire_free(struct wire *wire);
#define scoped_wire __attribute__((cleanup(wire_free)))

/* As raw IPv4. The ends are 10.0.0.1, the client, and 10.0.0.2. */
void wire_segment(struct wire *wire, enum side side, uint32_t seq, uint32_t ack, uint8_t flags,
		  const void *payload, size_t length);
/* These keep count of sequence numbers. */
void wire_connect(struct wire *wire); /* From the next port. Three packets. */
void wire_send(struct wire *wire, enum side side, uint8_t flags, const void *payload,
	       size_t length);
void wire_say(struct wire *wire, enum side side, const char *text);
void wire_spell(struct wire *wire, enum side side, const void *payload,
		size_t length); /* Bytewise */

/*
 * Finishes the run, and gives a line for each request: "METHOD URL STATUS BYTES", then "+BYTES" for
 * a body sent, "cut" unless it is complete, and "~" unless it is exact. "-" is unknown.
 */
const char *wire_finish(struct wire *wire);
const char *wire_reason(const struct wire *wire); /* Of the first connection; "" for none. */

#define assert_seconds(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)
