#include "capture/channel.h"

#include <string.h>

#include "capture/bounds.h"
#include "capture/cursor.h"
#include "capture/http1.h"
#include "capture/http1_line.h"
#include "capture/http2.h"
#include "capture/tls.h"

#define TELLING_BYTES 32 /* Enough for any method and the space after it. */
/* An HTTP/2 server may send its settings before the client has spoken. */
#define MOST_GREETING_BYTES (4 * KIB)

enum protocol { UNDECIDED, FOREIGN, TLS, HTTP1, HTTP2 };

static enum protocol recognise_client(const uint8_t *bytes, size_t length)
{
	if (length < 4)
		return UNDECIDED;
	if (tls_starts_record(bytes, length))
		return TLS;
	if (memcmp(bytes, "PRI ", 4) == 0)
		return HTTP2;
	size_t method_bytes = http1_method_bytes(bytes, smaller(length, TELLING_BYTES));
	if (method_bytes == length && length < TELLING_BYTES)
		return UNDECIDED;
	return http1_starts_message(CLIENT, bytes, length) ? HTTP1 : FOREIGN;
}

bool channel_recognise_side(const uint8_t *bytes, size_t length, enum side *side)
{
	bool is_hello = tls_starts_record(bytes, length) && length > 5 && bytes[0] == TLS_HANDSHAKE;
	if (http1_starts_message(CLIENT, bytes, length) || (is_hello && bytes[5] == 1))
		*side = CLIENT;
	else if (http1_starts_message(SERVER, bytes, length) || (is_hello && bytes[5] == 2))
		*side = SERVER;
	else
		return false;
	return true;
}

struct channel channel_within(const struct site *outer)
{
	struct channel channel = { .site = *outer };
	channel.site.depth++;
	return channel;
}

/* Without a beginning to go by, HTTP/1 it is: that reader finds its footing, or counts turns. */
static enum protocol decide(const struct channel *channel, const struct piece *piece)
{
	const struct buffer *said = &channel->opening[piece->side];
	if (!piece->bytes)
		return HTTP1;
	if (piece->side == SERVER && channel->site.joined_late)
		return tls_starts_record(piece->bytes, piece->length) ? TLS : HTTP1;
	if (piece->side == SERVER)
		return said->length + piece->length > MOST_GREETING_BYTES ? FOREIGN : UNDECIDED;

	uint8_t start[TELLING_BYTES];
	size_t more_bytes = smaller(piece->length, sizeof start - said->length);
	memcpy(start, buffer_text(said), said->length);
	memcpy(start + said->length, piece->bytes, more_bytes);
	enum protocol protocol = recognise_client(start, said->length + more_bytes);
	return protocol == FOREIGN && channel->site.joined_late ? HTTP1 : protocol;
}

static void start_reader(struct channel *channel, enum protocol protocol)
{
	const struct site *site = &channel->site;
	channel->ignored = protocol == FOREIGN || site->depth > MOST_NESTED_LAYERS;
	if (channel->ignored)
		site_obscure(site, protocol == FOREIGN ? REASON_NOT_HTTP
						       : "its tunnels are nested too deeply");
	else if (protocol == TLS)
		channel->reader = tls_new(site);
	else if (protocol == HTTP2)
		channel->reader = http2_new(site, NO_ROW);
	else
		channel->reader = http1_new(site);

	for (enum side side = CLIENT; side <= SERVER; side++) {
		scoped_buffer struct buffer said = channel->opening[side];
		double time_s = channel->opening_s[side];
		channel->opening[side] = (struct buffer){ 0 };
		if (channel->reader && said.length)
			channel->reader->feed(channel->reader,
					      (struct piece){ side, (const uint8_t *)said.data,
							      said.length, time_s, time_s });
	}
}

void channel_feed(struct channel *channel, struct piece piece)
{
	if (channel->ignored || !piece.length)
		return;
	if (!channel->reader) {
		if (channel->site.joined_late)
			site_obscure(&channel->site, "it began before the capture did");
		if (channel->site.dissection->headers_only)
			site_obscure(&channel->site, "only packet headers were captured");
		enum protocol protocol = decide(channel, &piece);
		if (protocol == UNDECIDED) {
			if (!channel->opening[piece.side].length)
				channel->opening_s[piece.side] = piece.first_s;
			buffer_add(&channel->opening[piece.side], piece.bytes, piece.length);
			return;
		}
		start_reader(channel, protocol);
	}
	if (channel->reader)
		channel->reader->feed(channel->reader, piece);
}

void channel_close(struct channel *channel, struct ending ending)
{
	if (channel->opening[CLIENT].length)
		site_obscure(&channel->site, REASON_NOT_HTTP);
	if (channel->reader)
		channel->reader->close(channel->reader, ending);
	buffer_free(&channel->opening[CLIENT]);
	buffer_free(&channel->opening[SERVER]);
	channel->reader = NULL;
	channel->ignored = true;
}
