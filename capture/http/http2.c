#include "capture/http/http2.h"

#include <nghttp2/nghttp2.h>

#include "capture/http/http2_window.h"
#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"

#define FRAME_HEADER_BYTES 9
#define STREAM_ID_MASK 0x7fffffff
/* Servers send a warning and a last word; each costs a look at all streams. */
#define MOST_GOAWAYS 8
/* More than this from a server is no mere settings and TLS tickets, but answers a request. */
#define MOST_GREETING_BYTES (4 * KIB)

#define REASON_MALFORMED "some of it is not valid HTTP/2"

struct stream {
	size_t row;
	bool ended[2];
	bool given_up;		/* What was on its way still counts as bytes, but not as time. */
	bool answered;		/* The final response's head has come. */
	double unread_before_s; /* The running total at that time. */
	struct http2_window window;
};

struct frame {
	uint8_t header[FRAME_HEADER_BYTES];
	size_t header_bytes, length, done_bytes, padding_bytes;
	uint8_t type, flags;
	uint32_t stream_id;
	struct buffer payload; /* Not of DATA, which is only counted. */
	double start_s;
};

struct block { /* Of headers, which may go on in CONTINUATION frames. */
	bool open, ends_stream;
	bool is_request, is_response; /* Or neither: trailers, or an interim response. */
	uint32_t stream_id;
	double start_s;
	struct buffer host, path;
};

struct direction {
	struct frame frame;
	struct block block;
	nghttp2_hd_inflater *inflater;
};

struct http2 {
	struct parser parser;
	struct layer layer;
	struct direction directions[2];
	size_t preface_bytes;
	struct map streams; /* By id. */
	uint32_t highest_ids[2], last_allowed_id, goaways;
	struct http2_window window;
	int64_t stream_window_bytes; /* What a new stream starts with. */

	/*
	 * Once the frames cannot be followed, exchanges of bytes say nothing about requests: they
	 * overlap, and a client speaks to widen its window too. So one row stands for all the rest.
	 */
	bool is_lost;
	size_t rest_row;
	struct piece uncounted[2]; /* What each side sent before there was such a row. */
};

static struct stream *find_stream(const struct http2 *http, uint32_t id)
{
	return map_get(&http->streams, &id, sizeof id);
}

static void give_up(struct http2 *http, struct stream *stream, double time_s, enum side by)
{
	if (!stream->given_up && !stream->ended[SERVER])
		exchange_give_up(&http->layer, stream->row, time_s, by);
	stream->given_up = true;
}

static struct stream *add_stream(struct http2 *http, uint32_t id, size_t row)
{
	struct stream *stream = xcalloc(1, sizeof *stream);
	stream->row = row;
	http2_window_grant(&stream->window, http->stream_window_bytes);
	http->highest_ids[id % 2] = id;
	map_put(&http->streams, &id, sizeof id)->value = stream;
	return stream;
}

static void end_stream(struct http2 *http, uint32_t id, enum side side)
{
	struct stream *stream = find_stream(http, id);
	if (!stream)
		return;
	stream->ended[side] = true;
	if (side == SERVER && !stream->given_up)
		exchange_row(&http->layer, stream->row)->complete = true;
	if (stream->ended[CLIENT] && stream->ended[SERVER]) {
		map_remove(&http->streams, &id, sizeof id);
		free(stream);
	}
}

static void end_all_streams(struct http2 *http, struct stream_end end)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&http->streams, entry));) {
		give_up(http, entry->value, end.time_s, end.first);
		free(entry->value);
	}
	map_free(&http->streams);
}

/* HPACK's state is lost with any byte, so there is no way back. */
static void lose_thread(struct http2 *http, const char *reason)
{
	layer_obscure(&http->layer, reason);
	layer_notes(&http->layer)->hides_multiplexed = true;
	http->is_lost = true;
	http->rest_row = NO_ROW;
	for (struct map_entry *entry = NULL; (entry = map_next(&http->streams, entry));) {
		const struct stream *stream = entry->value;
		exchange_row(&http->layer, stream->row)->exact = false;
		if (!stream->given_up && !stream->ended[SERVER])
			http->rest_row = smaller(http->rest_row, stream->row);
		free(entry->value);
	}
	map_free(&http->streams);
}

static void count_unread(struct http2 *http, struct piece piece)
{
	if (http->rest_row != NO_ROW) {
		/* A client that is downloading sends only acknowledgements. */
		if (piece.side == SERVER || piece.length > MOST_GREETING_BYTES)
			exchange_add_bytes(&http->layer, http->rest_row, &piece, piece.length);
		return;
	}
	struct piece *said = &http->uncounted[piece.side];
	*said = (struct piece){ piece.side, NULL, said->length + piece.length,
				said->length ? said->first_s : piece.first_s, piece.last_s };
	if (said->length <= MOST_GREETING_BYTES)
		return;
	const struct piece *asked = &http->uncounted[CLIENT];
	http->rest_row =
		exchange_begin(&http->layer, NULL, (asked->length ? asked : said)->first_s);
	exchange_add_bytes(&http->layer, http->rest_row, said, said->length);
}

static void count_bytes(struct http2 *http, struct stream *stream, struct piece piece,
			size_t body_bytes)
{
	if (stream->given_up)
		piece.last_s = -INFINITY;
	exchange_add_bytes(&http->layer, stream->row, &piece, body_bytes);
}

static void read_field(struct http2 *http, struct block *block, const nghttp2_nv *field)
{
	struct stream *stream = find_stream(http, block->stream_id);
	struct slice name = { (const char *)field->name, field->namelen };
	struct slice value = { (const char *)field->value, field->valuelen };
	if (!stream || !(block->is_request || block->is_response))
		return;
	struct request *request = exchange_row(&http->layer, stream->row);
	if (block->is_response && slice_is(name, ":status")) {
		int64_t status = slice_take_number(&value, 10);
		block->is_response = stream->answered = status >= 200;
		if (stream->answered)
			request->http_status = status;
	} else if (block->is_request && slice_is(name, ":method") && !request->method) {
		request->method = layer_keep(&http->layer, value);
	} else if (slice_is(name, ":path") && !block->path.length) {
		buffer_add(&block->path, value.at, value.length);
	} else if ((slice_is(name, ":authority") || slice_is(name, "host")) &&
		   !block->host.length) {
		buffer_add(&block->host, value.at, value.length);
	} else {
		exchange_add_header(&http->layer, stream->row, block->is_request ? CLIENT : SERVER,
				    name, value);
	}
}

static void end_block(struct http2 *http, struct block *block, const struct piece *piece)
{
	struct stream *stream = find_stream(http, block->stream_id);
	block->open = false;
	if (!stream)
		return;
	if (block->is_request) { /* A CONNECT has no path. */
		struct slice host = buffer_slice(&block->host);
		exchange_set_url(&http->layer, stream->row, host,
				 block->path.length ? buffer_slice(&block->path) : host);
		if (!block->path.length)
			layer_obscure(&http->layer, "it carries a tunnel inside HTTP/2");
	}
	if (block->is_request || stream->answered) {
		enum side side = block->is_request ? CLIENT : piece->side;
		if (block->is_response)
			stream->unread_before_s = piece->unread_s;
		count_bytes(http, stream,
			    (struct piece){ side, NULL, 0, block->start_s, piece->last_s }, 0);
	}
	if (block->ends_stream)
		end_stream(http, block->stream_id, block->is_request ? CLIENT : piece->side);
}

static bool read_fragment(struct http2 *http, struct cursor in, const struct piece *piece)
{
	struct direction *direction = &http->directions[piece->side];
	bool is_last = direction->frame.flags & NGHTTP2_FLAG_END_HEADERS;
	for (;;) {
		nghttp2_nv field;
		int flags = 0;
		ssize_t used = nghttp2_hd_inflate_hd2(direction->inflater, &field, &flags, in.at,
						      in.left, is_last);
		if (used < 0)
			return false;
		cursor_take(&in, (size_t)used);
		if (flags & NGHTTP2_HD_INFLATE_EMIT)
			read_field(http, &direction->block, &field);
		if (flags & NGHTTP2_HD_INFLATE_FINAL) {
			nghttp2_hd_inflate_end_headers(direction->inflater);
			end_block(http, &direction->block, piece);
			return true;
		}
		if (!(flags & NGHTTP2_HD_INFLATE_EMIT) && !in.left)
			return true;
	}
}

/* A push is a request that the server makes on the client's behalf, and its bytes are as real. */
static bool begin_block(struct http2 *http, struct cursor in, const struct piece *piece)
{
	const struct frame *frame = &http->directions[piece->side].frame;
	struct block *block = &http->directions[piece->side].block;
	bool is_push = frame->type == NGHTTP2_PUSH_PROMISE;
	size_t padding_bytes = frame->flags & NGHTTP2_FLAG_PADDED ? cursor_number(&in, 1) : 0;
	uint32_t id = is_push ? cursor_number(&in, 4) & STREAM_ID_MASK : frame->stream_id;
	if (!is_push && frame->flags & NGHTTP2_FLAG_PRIORITY)
		cursor_take(&in, 5);
	if (in.failed || padding_bytes > in.left)
		return false;
	in.left -= padding_bytes;

	const struct stream *known = find_stream(http, id);
	block->open = true;
	block->stream_id = id;
	block->start_s = frame->start_s;
	block->ends_stream = is_push || frame->flags & NGHTTP2_FLAG_END_STREAM;
	block->is_request = (is_push || piece->side == CLIENT) && id > http->highest_ids[id % 2];
	block->is_response = piece->side == SERVER && known && !known->answered;
	buffer_set_length(&block->host, 0);
	buffer_set_length(&block->path, 0);
	if (block->is_request) {
		size_t row = exchange_begin(&http->layer, "HTTP/2", frame->start_s);
		add_stream(http, id, row)->given_up = !is_push && id > http->last_allowed_id;
	}
	return read_fragment(http, in, piece);
}

static void read_goaway(struct http2 *http, uint32_t last_id, double time_s)
{
	if (last_id >= http->last_allowed_id || http->goaways++ >= MOST_GOAWAYS)
		return;
	http->last_allowed_id = last_id;
	for (struct map_entry *entry = NULL; (entry = map_next(&http->streams, entry));) {
		uint32_t id;
		memcpy(&id, entry->key, sizeof id);
		if (id % 2 && id > last_id)
			give_up(http, entry->value, time_s, SERVER);
	}
}

/* A client sets its window before it asks for anything, so open streams are left as they are. */
static void read_client_settings(struct http2 *http, struct cursor in)
{
	while (in.left) {
		uint32_t id = cursor_number(&in, 2), value = cursor_number(&in, 4);
		if (id == NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE && !in.failed)
			http->stream_window_bytes = value;
	}
}

/* Notes what held up a DATA frame from the server. */
static void note_waits(struct http2 *http, struct stream *stream, const struct piece *piece)
{
	const struct frame *frame = &http->directions[SERVER].frame;
	double shared_s =
		http2_window_use(&http->window, frame->length, frame->start_s, piece->last_s);
	if (!stream || stream->given_up)
		return;
	/* Before a response's first frame, the server may have had nothing to send. */
	if (!stream->window.sent_bytes)
		shared_s = 0;
	double own_s =
		http2_window_use(&stream->window, frame->length, frame->start_s, piece->last_s);
	struct request *request = exchange_row(&http->layer, stream->row);
	request->unread_s = fmax(piece->unread_s - stream->unread_before_s, 0);
	request->window_wait_s = fmax(request->window_wait_s, 0) + fmax(own_s, shared_s);
	if (own_s > 0 || shared_s > 0)
		layer_connection(&http->layer)->window_bytes =
			(own_s >= shared_s ? &stream->window : &http->window)->size_bytes;
}

static bool end_frame(struct http2 *http, const struct piece *piece)
{
	const struct direction *direction = &http->directions[piece->side];
	const struct frame *frame = &direction->frame;
	struct cursor in = { (const uint8_t *)buffer_text(&frame->payload), frame->payload.length,
			     false };
	struct stream *stream = find_stream(http, frame->stream_id);
	if (direction->block.open != (frame->type == NGHTTP2_CONTINUATION))
		return false;
	if (frame->type == NGHTTP2_CONTINUATION)
		return read_fragment(http, in, piece);
	if (frame->type == NGHTTP2_HEADERS || frame->type == NGHTTP2_PUSH_PROMISE)
		return begin_block(http, in, piece);
	if (frame->type == NGHTTP2_DATA && piece->side == SERVER)
		note_waits(http, stream, piece);
	if (frame->type == NGHTTP2_DATA && frame->flags & NGHTTP2_FLAG_END_STREAM)
		end_stream(http, frame->stream_id, piece->side);
	else if (frame->type == NGHTTP2_RST_STREAM && stream)
		give_up(http, stream, piece->last_s, piece->side);
	else if (frame->type == NGHTTP2_GOAWAY && piece->side == SERVER && in.left >= 4)
		read_goaway(http, cursor_number(&in, 4) & STREAM_ID_MASK, piece->last_s);
	else if (frame->type == NGHTTP2_SETTINGS && piece->side == CLIENT)
		read_client_settings(http, in);
	else if (frame->type == NGHTTP2_WINDOW_UPDATE && piece->side == CLIENT &&
		 (stream || !frame->stream_id))
		http2_window_grant(stream ? &stream->window : &http->window,
				   cursor_number(&in, 4) & STREAM_ID_MASK);
	return true;
}

static void read_frame_header(struct frame *frame, struct piece *piece)
{
	size_t length = smaller(piece->length, FRAME_HEADER_BYTES - frame->header_bytes);
	if (!frame->header_bytes)
		frame->start_s = piece->first_s;
	memcpy(frame->header + frame->header_bytes, piece->bytes, length);
	frame->header_bytes += length;
	piece_skip(piece, length);
	struct cursor in = { frame->header, FRAME_HEADER_BYTES, false };
	frame->length = cursor_number(&in, 3);
	frame->type = (uint8_t)cursor_number(&in, 1);
	frame->flags = (uint8_t)cursor_number(&in, 1);
	frame->stream_id = cursor_number(&in, 4) & STREAM_ID_MASK;
	frame->done_bytes = frame->padding_bytes = 0;
	buffer_set_length(&frame->payload, 0);
}

/* Counts the next `length` bytes of a DATA frame, which may be unseen but for the padding's size.
 */
static bool count_data(struct http2 *http, const struct piece *piece, size_t length)
{
	struct frame *frame = &http->directions[piece->side].frame;
	size_t start = frame->done_bytes;
	if (frame->flags & NGHTTP2_FLAG_PADDED && !start && length) {
		if (!piece->bytes || *piece->bytes >= frame->length)
			return false;
		frame->padding_bytes = *piece->bytes;
		start = 1;
	}
	size_t end = smaller(frame->done_bytes + length, frame->length - frame->padding_bytes);
	struct stream *stream = find_stream(http, frame->stream_id);
	if (stream)
		count_bytes(http, stream, *piece, end > start ? end - start : 0);
	return true;
}

/* Returns why the frames cannot be followed any further, or NULL. */
static const char *feed_frame(struct http2 *http, struct piece *piece)
{
	struct frame *frame = &http->directions[piece->side].frame;
	if (!piece->bytes &&
	    (frame->header_bytes < FRAME_HEADER_BYTES || frame->type != NGHTTP2_DATA))
		return REASON_CUT;
	if (frame->header_bytes < FRAME_HEADER_BYTES)
		read_frame_header(frame, piece);
	if (frame->header_bytes < FRAME_HEADER_BYTES)
		return NULL;
	size_t length = smaller(piece->length, frame->length - frame->done_bytes);
	if (frame->type != NGHTTP2_DATA && frame->length > MOST_HEAD_BYTES)
		return "it has an HTTP/2 frame of headers of more than 1 MiB";
	if (frame->type != NGHTTP2_DATA)
		buffer_add(&frame->payload, piece->bytes, length);
	else if (!count_data(http, piece, length))
		return REASON_MALFORMED;
	piece_skip(piece, length);
	if ((frame->done_bytes += length) < frame->length)
		return NULL;
	frame->header_bytes = 0;
	return end_frame(http, piece) ? NULL : REASON_MALFORMED;
}

static const char *feed_preface(struct http2 *http, struct piece *piece)
{
	size_t length = smaller(piece->length, NGHTTP2_CLIENT_MAGIC_LEN - http->preface_bytes);
	if (!piece->bytes)
		return REASON_CUT;
	if (memcmp(piece->bytes, &NGHTTP2_CLIENT_MAGIC[http->preface_bytes], length) != 0)
		return REASON_MALFORMED;
	http->preface_bytes += length;
	piece_skip(piece, length);
	return NULL;
}

static void feed(struct parser *parser, struct piece piece)
{
	struct http2 *http = (struct http2 *)parser;
	while (piece.length && !http->is_lost) {
		bool in_preface =
			piece.side == CLIENT && http->preface_bytes < NGHTTP2_CLIENT_MAGIC_LEN;
		const char *trouble =
			in_preface ? feed_preface(http, &piece) : feed_frame(http, &piece);
		if (trouble)
			lose_thread(http, trouble);
	}
	if (piece.length)
		count_unread(http, piece);
}

static void close_parser(struct parser *parser, struct stream_end end)
{
	struct http2 *http = (struct http2 *)parser;
	end_all_streams(http, end);
	if (http->is_lost && http->rest_row != NO_ROW) {
		struct request *rest = exchange_row(&http->layer, http->rest_row);
		rest->complete = rest->body_bytes > 0;
	}
	for (enum side side = CLIENT; side <= SERVER; side++) {
		struct direction *direction = &http->directions[side];
		if (direction->inflater)
			nghttp2_hd_inflate_del(direction->inflater);
		buffer_free(&direction->frame.payload);
		buffer_free(&direction->block.host);
		buffer_free(&direction->block.path);
	}
	free(http);
}

struct parser *http2_new(const struct layer *layer, size_t upgraded_row)
{
	struct http2 *http = xcalloc(1, sizeof *http);
	http->parser = (struct parser){ feed, close_parser };
	http->layer = *layer;
	http->last_allowed_id = STREAM_ID_MASK;
	http->stream_window_bytes = HTTP2_FIRST_WINDOW_BYTES;
	http2_window_grant(&http->window, HTTP2_FIRST_WINDOW_BYTES);
	layer_connection(layer)->protocol = "HTTP/2";
	if (upgraded_row != NO_ROW)
		add_stream(http, 1, upgraded_row)->ended[CLIENT] = true;
	/* An onlooker need not hold the peers to their settings: any table they use will do. */
	for (enum side side = CLIENT; side <= SERVER && !http->is_lost; side++) {
		nghttp2_hd_inflater **inflater = &http->directions[side].inflater;
		if (nghttp2_hd_inflate_new(inflater) != 0 ||
		    nghttp2_hd_inflate_change_table_size(*inflater, MOST_HPACK_TABLE_BYTES) != 0)
			lose_thread(http, "there was no memory to read it");
	}
	return &http->parser;
}
