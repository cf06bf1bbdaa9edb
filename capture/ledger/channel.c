#include "capture/ledger/channel.h"

#include <string.h>

#include "capture/http/http1.h"
#include "capture/http/http1_line.h"
#include "capture/http/http2.h"
#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"
#include "capture/tls/tls.h"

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

/* Without a beginning to go by, HTTP/1 it is: that parser finds its footing, or counts turns. */
static enum protocol decide(const struct channel *channel, const struct piece *piece)
{
	const struct buffer *said = &channel->opening[piece->side];
	if (!piece->bytes)
		return channel->layer.looks_multiplexed ? HTTP2 : HTTP1;
	if (piece->side == SERVER && channel->layer.joined_late)
		return tls_starts_record(piece->bytes, piece->length) ? TLS : HTTP1;
	if (piece->side == SERVER)
		return said->length + piece->length > MOST_GREETING_BYTES ? FOREIGN : UNDECIDED;

	uint8_t start[TELLING_BYTES];
	size_t more_bytes = smaller(piece->length, sizeof start - said->length);
	memcpy(start, buffer_text(said), said->length);
	memcpy(start + said->length, piece->bytes, more_bytes);
	enum protocol protocol = recognise_client(start, said->length + more_bytes);
	return protocol == FOREIGN && channel->layer.joined_late ? HTTP1 : protocol;
}

static void start_parser(struct channel *channel, enum protocol protocol)
{
	const struct layer *layer = &channel->layer;
	channel->ignored = protocol == FOREIGN || layer->depth > MOST_NESTED_LAYERS;
	if (channel->ignored)
		layer_obscure(layer, protocol == FOREIGN ? REASON_NOT_HTTP
							 : "its tunnels are nested too deeply");
	else if (protocol == TLS)
		channel->parser = tls_new(layer, channel_new);
	else if (protocol == HTTP2)
		channel->parser = http2_new(layer, NO_ROW);
	else
		channel->parser = http1_new(layer, channel_new);

	for (enum side side = CLIENT; side <= SERVER; side++) {
		scoped_buffer struct buffer said = channel->opening[side];
		double time_s = channel->opening_s[side];
		channel->opening[side] = (struct buffer){ 0 };
		if (channel->parser && said.length)
			channel->parser->feed(channel->parser,
					      (struct piece){ side, (const uint8_t *)said.data,
							      said.length, time_s, time_s });
	}
}

void channel_feed(struct channel *channel, struct piece piece)
{
	if (channel->ignored || !piece.length)
		return;
	if (!channel->parser) {
		if (channel->layer.joined_late)
			layer_obscure(&channel->layer, "it began before the capture did");
		if (channel->layer.dissection->headers_only)
			layer_obscure(&channel->layer, "only packet headers were captured");
		enum protocol protocol = decide(channel, &piece);
		if (protocol == UNDECIDED) {
			if (!channel->opening[piece.side].length)
				channel->opening_s[piece.side] = piece.first_s;
			buffer_add(&channel->opening[piece.side], piece.bytes, piece.length);
			return;
		}
		start_parser(channel, protocol);
	}
	if (channel->parser)
		channel->parser->feed(channel->parser, piece);
}

void channel_close(struct channel *channel, struct stream_end end)
{
	if (channel->opening[CLIENT].length)
		layer_obscure(&channel->layer, REASON_NOT_HTTP);
	if (channel->parser)
		channel->parser->close(channel->parser, end);
	buffer_free(&channel->opening[CLIENT]);
	buffer_free(&channel->opening[SERVER]);
	channel->parser = NULL;
	channel->ignored = true;
}

struct inner_channel {
	struct parser parser;
	struct channel channel;
};

static void feed_inner(struct parser *parser, struct piece piece)
{
	channel_feed(&((struct inner_channel *)parser)->channel, piece);
}

static size_t inner_only_counts(const struct parser *parser, enum side side)
{
	return parser_only_counts(((const struct inner_channel *)parser)->channel.parser, side);
}

static void close_inner(struct parser *parser, struct stream_end end)
{
	channel_close(&((struct inner_channel *)parser)->channel, end);
	free(parser);
}

struct parser *channel_new(const struct layer *layer)
{
	struct inner_channel *inner = xmalloc(sizeof *inner);
	*inner = (struct inner_channel){ { feed_inner, close_inner, inner_only_counts },
					 { .layer = *layer } };
	return &inner->parser;
}
