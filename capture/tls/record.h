/* Cuts one direction of a stream into TLS records, and keeps its footing over unseen bytes. */
#pragma once

#include "base/buffer.h"
#include "capture/parse/parser.h"

#define TLS_HEADER_BYTES 5
#define TLS_MOST_BODY_BYTES (16384 + 2048)

enum { TLS_1_2 = 0x0303, TLS_1_3 = 0x0304 };
enum { TLS_CHANGE_CIPHER = 20, TLS_ALERT, TLS_HANDSHAKE, TLS_DATA, TLS_HEARTBEAT };

struct tls_record {
	struct piece body; /* Its bytes are NULL if any of them is unseen. */
	uint8_t type;
	bool is_guess; /* Bytes whose headers were unseen: any number of records, or part of one. */
};

struct tls_splitter { /* All zeros is the start of a stream. */
	uint8_t header[TLS_HEADER_BYTES];
	size_t header_bytes, body_bytes; /* Of this record, so far. */
	struct buffer body;		 /* Only for a record that spans pieces. */
	double first_s;
	uint8_t last_type;
	bool has_unseen, is_adrift;
};

bool tls_starts_record(const uint8_t *bytes, size_t length);
/* Consumes `in` up to a record's end; false if it runs out. The record lasts until the next call.
 */
bool tls_split(struct tls_splitter *splitter, struct piece *in, struct tls_record *record);
