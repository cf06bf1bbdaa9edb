/* A two-way stream of unknown protocol: looks at its first bytes, then hands it to a parser. */
#pragma once

#include "base/buffer.h"
#include "capture/parse/parser.h"

struct channel { /* Set `layer`, and leave the rest zero. */
	struct layer layer;
	struct parser *parser;
	bool ignored;		  /* It is not HTTP, so there is nothing to read or estimate. */
	struct buffer opening[2]; /* What each side said before the protocol was clear. */
	double opening_s[2];
};

void channel_feed(struct channel *channel, struct piece piece);
void channel_close(struct channel *channel, struct stream_end end); /* Ignores all that follows. */

struct parser *channel_new(const struct layer *layer); /* A channel as a parser. */

/* Whether these bytes, from the middle of a connection, show which side sent them. */
bool channel_recognise_side(const uint8_t *bytes, size_t length, enum side *side);
