/* The limits that keep a dissector's memory bounded. docs/measurement.md lists them for users. */
#pragma once

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

#define MOST_OPEN_FLOWS 65536
#define MOST_CLOSED_FLOWS 4096 /* Remembered for the sake of their stragglers. */

/* Segments that wait behind a hole. The first limit is Linux's largest default receive buffer. */
#define MOST_HELD_BYTES (32 * MIB)
#define MOST_HELD_BYTES_IN_ALL (256 * MIB)
#define MOST_HELD_SEGMENTS 32768
/* Once the peer has acknowledged a hole, only reordering inside the capture can still fill it. */
#define LONGEST_REORDERING_S 1.0

#define MOST_BYTES_AWAITING_KEYS (32 * MIB) /* In all. */
#define MOST_HEAD_BYTES MIB		    /* An HTTP/1 head, an HTTP/2 frame of headers. */
#define MOST_HPACK_TABLE_BYTES (4 * MIB)
#define MOST_NESTED_LAYERS 4	    /* TLS and tunnels inside each other. */
#define MOST_BLOCK_BYTES (64 * MIB) /* Of a capture file. */
