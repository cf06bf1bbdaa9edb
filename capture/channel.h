/* A two-way stream of unknown protocol: looks at its first bytes, then hands it to a reader. */
#pragma once

#include "base/buffer.h"
#include "capture/reader.h"

#define REASON_NOT_HTTP "it does not carry HTTP"

struct channel { /* Set `site`, and leave the rest zero. */
	struct site site;
	struct reader *reader;
	bool ignored;		  /* It is not HTTP, so there is nothing to read or estimate. */
	struct buffer opening[2]; /* What each side said before the protocol was clear. */
	double opening_s[2];
};

/* For what TLS or a tunnel at `outer` carries. */
struct channel channel_within(const struct site *outer);
void channel_feed(struct channel *channel, struct piece piece);
void channel_close(struct channel *channel, struct ending ending); /* Ignores all that follows. */

/* Whether these bytes, from the middle of a connection, show which side sent them. */
bool channel_recognise_side(const uint8_t *bytes, size_t length, enum side *side);
