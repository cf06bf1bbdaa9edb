#include "capture/http/http1.h"

#include "base/text.h"
#include "capture/http/http1_line.h"
#include "capture/http/http2.h"
#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"

#define SHORTEST_REQUEST_BYTES (sizeof "GET / HTTP/1.0\r\n\r\n" - 1)
#define SHORTEST_FIRST_REQUEST_BYTES (SHORTEST_REQUEST_BYTES + sizeof "Host: host\r\n" - 1)
#define CONTINUE_BYTES (sizeof "HTTP/1.1 100 Continue\r\n\r\n" - 1)

#define REASON_MALFORMED "some of it is not valid HTTP"

enum state { START_LINE, HEADERS, CHUNK_SIZE, CHUNK_END, TRAILERS, BODY, CHUNK, UNTIL_CLOSE, LOST };

struct message { /* The one that is passing in one direction. */
	enum state state;
	size_t row;
	struct buffer line; /* Only for a line that spans pieces. */
	double line_start_s;
	double unread_before_s; /* The running total when the response began. */
	size_t head_bytes;
	int64_t bytes_left; /* Of the body or chunk; UNKNOWN without a Content-Length. */
	int64_t status;
	bool is_coded; /* It has a Transfer-Encoding, which overrides a Content-Length. */
	bool chunked, to_http2;
};

struct http1 {
	struct parser parser;
	struct layer layer;
	struct message messages[2];
	struct buffer target, host;
	ARRAY(size_t) unanswered; /* Rows, from `oldest` on. */
	size_t oldest;
	bool began; /* Any request. */
	parser_new_fn *open_tunnel;
	bool is_over;		  /* What follows is not HTTP/1. */
	struct parser *successor; /* Reads that, after a CONNECT or an upgrade to HTTP/2. */
};

static size_t oldest_unanswered(const struct http1 *http)
{
	return http->oldest < http->unanswered.count ? http->unanswered.items[http->oldest]
						     : NO_ROW;
}

static void retire_oldest(struct http1 *http, bool complete)
{
	exchange_row(&http->layer, oldest_unanswered(http))->complete = complete;
	if (++http->oldest == http->unanswered.count)
		http->oldest = http->unanswered.count = 0;
}

static bool is_being_answered(const struct http1 *http, size_t row)
{
	return row != NO_ROW && !isnan(exchange_row(&http->layer, row)->response_start_s);
}

/* Where responses cannot be told apart, one is taken to end when the next request begins. */
static void end_estimated_response(struct http1 *http)
{
	size_t row = oldest_unanswered(http);
	if (http->messages[SERVER].state == LOST && is_being_answered(http, row))
		retire_oldest(http, true);
}

static size_t begin_request(struct http1 *http, const char *protocol, double start_s)
{
	end_estimated_response(http);
	http->began = true;
	size_t row = exchange_begin(&http->layer, protocol, start_s);
	*array_push(&http->unanswered) = row;
	return row;
}

static void end_head_of_request(struct http1 *http)
{
	exchange_set_url(&http->layer, http->messages[CLIENT].row, buffer_slice(&http->host),
			 buffer_slice(&http->target));
}

static void lose_thread(struct http1 *http, enum side side, const char *reason)
{
	struct message *message = &http->messages[side];
	layer_obscure(&http->layer, reason);
	if (side == CLIENT && message->state == HEADERS)
		end_head_of_request(http);
	if (side == CLIENT && message->state != START_LINE)
		exchange_row(&http->layer, message->row)->exact = false;
	message->state = LOST;
	buffer_free(&message->line);
}

/* Each run of bytes from the client is one request, and what the server then says answers it. */
static void estimate(struct http1 *http, const struct piece *piece)
{
	size_t row = oldest_unanswered(http);
	if (piece->side == CLIENT) {
		row = http->messages[CLIENT].row;
		if (row == NO_ROW || is_being_answered(http, row)) {
			/* Anything shorter is more likely HTTP/2's settings or acknowledgements. */
			if (piece->length <
			    (http->began ? SHORTEST_REQUEST_BYTES : SHORTEST_FIRST_REQUEST_BYTES))
				return;
			row = http->messages[CLIENT].row =
				begin_request(http, NULL, piece->first_s);
		}
	} else if (row == NO_ROW ||
		   (piece->length == CONTINUE_BYTES && !is_being_answered(http, row))) {
		return;
	}
	exchange_row(&http->layer, row)->exact = false;
	exchange_add_bytes(&http->layer, row, piece, piece->length);
}

static void end_message(struct http1 *http, enum side side)
{
	http->messages[side].state = START_LINE;
	http->messages[side].head_bytes = 0;
	if (side == SERVER && http->messages[SERVER].row != NO_ROW)
		retire_oldest(http, true);
}

static bool read_request_line(struct http1 *http, struct slice line)
{
	struct slice method, target;
	const char *protocol = http1_parse_request_line(line, &method, &target);
	if (!protocol)
		return false;
	struct message *message = &http->messages[CLIENT];
	message->row = begin_request(http, protocol, message->line_start_s);
	exchange_row(&http->layer, message->row)->method = layer_keep(&http->layer, method);
	buffer_set_length(&http->host, 0);
	buffer_set_length(&http->target, 0);
	buffer_add(&http->target, target.at, target.length);
	return true;
}

static bool is_interim(int64_t status)
{
	return status < 200 && status != 101;
}

static bool read_status_line(struct http1 *http, struct slice line, const struct piece *piece)
{
	struct message *message = &http->messages[SERVER];
	message->status = http1_parse_status_line(line);
	if (message->status == UNKNOWN)
		return false;
	/* A server may answer no request, as with 408 when it closes an idle connection. */
	message->row = is_interim(message->status) ? NO_ROW : oldest_unanswered(http);
	if (message->row != NO_ROW) {
		struct piece head = { SERVER, NULL, 0, message->line_start_s, piece->last_s };
		exchange_row(&http->layer, message->row)->http_status = message->status;
		exchange_add_bytes(&http->layer, message->row, &head, 0);
		message->unread_before_s = piece->unread_s;
	}
	return true;
}

static bool read_header(struct http1 *http, enum side side, struct slice line)
{
	struct message *message = &http->messages[side];
	struct slice name, value;
	/* Clients put up with folded and broken lines, and so do we. */
	if (!http1_parse_header(line, &name, &value))
		return true;
	if (slice_is(name, "content-length")) {
		if (message->row != NO_ROW)
			exchange_add_header(&http->layer, message->row, side, name, value);
		message->bytes_left = slice_take_number(&value, 10);
		return message->bytes_left != UNKNOWN;
	}
	if (slice_is(name, "transfer-encoding")) {
		message->is_coded = true;
		message->chunked = slice_has(value, "chunked");
		return true;
	}
	if (slice_is(name, "upgrade"))
		message->to_http2 = slice_is(value, "h2c");
	else if (side == CLIENT && slice_is(name, "host") && !http->host.length)
		buffer_add(&http->host, value.at, value.length);
	else if (message->row != NO_ROW)
		exchange_add_header(&http->layer, message->row, side, name, value);
	return true;
}

static void switch_protocols(struct http1 *http)
{
	const struct message *message = &http->messages[SERVER];
	http->is_over = true;
	if (message->status == 101 && message->to_http2) {
		/* The request that asked for it is answered on stream 1. */
		retire_oldest(http, false);
		http->successor = http2_new(&http->layer, message->row);
		return;
	}
	end_message(http, SERVER);
	if (message->status == 101) {
		layer_obscure(&http->layer, "it was upgraded from HTTP to another protocol");
		return;
	}
	struct layer tunnel = layer_within(&http->layer, false);
	http->successor = http->open_tunnel(&tunnel);
}

/* RFC 9112, 6.3 */
static void end_head(struct http1 *http, enum side side)
{
	struct message *message = &http->messages[side];
	if (message->is_coded && side == SERVER)
		message->bytes_left = UNKNOWN;
	bool has_body = message->chunked || message->bytes_left > 0;
	if (side == CLIENT) {
		end_head_of_request(http);
	} else {
		int64_t status = message->status;
		const char *method = message->row == NO_ROW
					     ? NULL
					     : exchange_row(&http->layer, message->row)->method;
		if (method &&
		    (status == 101 || (status / 100 == 2 && text_equal(method, "CONNECT")))) {
			switch_protocols(http);
			return;
		}
		has_body = (has_body || message->bytes_left == UNKNOWN) && status >= 200 &&
			   status != 204 && status != 304 && !text_equal(method, "HEAD");
	}
	if (!has_body)
		end_message(http, side);
	else if (message->chunked)
		message->state = CHUNK_SIZE;
	else
		message->state = message->bytes_left == UNKNOWN ? UNTIL_CLOSE : BODY;
}

/* False if the line cannot stand where it does. */
static bool read_line(struct http1 *http, struct slice line, const struct piece *piece)
{
	enum side side = piece->side;
	struct message *message = &http->messages[side];
	if (message->state == START_LINE && line.length) {
		if (side == CLIENT ? !read_request_line(http, line)
				   : !read_status_line(http, line, piece))
			return false;
		message->state = HEADERS;
		if (side == CLIENT)
			exchange_add_bytes(&http->layer, message->row, piece, 0);
		message->bytes_left = UNKNOWN;
		message->is_coded = message->chunked = message->to_http2 = false;
	} else if (message->state == HEADERS) {
		if (line.length)
			return read_header(http, side, line);
		end_head(http, side);
	} else if (message->state == CHUNK_SIZE) {
		message->bytes_left = slice_take_number(&line, 16);
		message->state = message->bytes_left ? CHUNK : TRAILERS;
		message->head_bytes = 0;
		return message->bytes_left != UNKNOWN;
	} else if (message->state == CHUNK_END) {
		message->state = CHUNK_SIZE;
		return !line.length;
	} else if (message->state == TRAILERS && !line.length) {
		end_message(http, side);
	}
	return true;
}

static void reject_line(struct http1 *http, struct piece *piece, const char *reason)
{
	if (!http->began && !http->layer.joined_late && piece->bytes) {
		layer_obscure(&http->layer, REASON_NOT_HTTP);
		http->is_over = true;
		return;
	}
	struct piece rest = *piece;
	rest.length += http->messages[piece->side].line.length;
	lose_thread(http, piece->side, reason);
	estimate(http, &rest);
	piece_skip(piece, piece->length);
}

static void feed_line(struct http1 *http, struct piece *piece)
{
	struct message *message = &http->messages[piece->side];
	if (!piece->bytes) {
		reject_line(http, piece, REASON_CUT);
		return;
	}
	const uint8_t *newline = memchr(piece->bytes, '\n', piece->length);
	size_t length = newline ? (size_t)(newline - piece->bytes) + 1 : piece->length;
	if ((message->head_bytes += length) > MOST_HEAD_BYTES) {
		layer_obscure(&http->layer, "it has more than 1 MiB of HTTP headers");
		reject_line(http, piece, REASON_MALFORMED);
		return;
	}
	struct slice line = { (const char *)piece->bytes, length };
	if (!message->line.length)
		message->line_start_s = piece->first_s;
	if (message->line.length || !newline) {
		buffer_add(&message->line, line.at, line.length);
		line = buffer_slice(&message->line);
	}
	/* The size of an upload's chunk is not booked, or it would hide the wait before the body.
	 */
	bool opens_upload = piece->side == CLIENT && message->state == CHUNK_SIZE;
	if (message->state != START_LINE && message->row != NO_ROW && !opens_upload)
		exchange_add_bytes(&http->layer, message->row, piece, 0);
	if (newline) {
		line.length -= line.length > 1 && line.at[line.length - 2] == '\r' ? 2 : 1;
		bool fits = read_line(http, line, piece);
		buffer_set_length(&message->line, 0);
		if (!fits) {
			reject_line(http, piece, REASON_MALFORMED);
			return;
		}
	}
	piece_skip(piece, length);
}

static void feed_body(struct http1 *http, struct piece *piece)
{
	struct message *message = &http->messages[piece->side];
	size_t length = piece->length;
	if (message->state != UNTIL_CLOSE) {
		length = smaller(length, (size_t)message->bytes_left);
		message->bytes_left -= (int64_t)length;
	}
	if (message->row != NO_ROW)
		exchange_add_bytes(&http->layer, message->row, piece, length);
	if (message->row != NO_ROW && piece->side == SERVER)
		exchange_row(&http->layer, message->row)->unread_s =
			fmax(piece->unread_s - message->unread_before_s, 0);
	piece_skip(piece, length);
	if (message->state == CHUNK && !message->bytes_left)
		message->state = CHUNK_END;
	else if (message->state == BODY && !message->bytes_left)
		end_message(http, piece->side);
}

static void feed_lost(struct http1 *http, struct piece *piece)
{
	struct message *message = &http->messages[piece->side];
	if (!piece->bytes || !http1_starts_message(piece->side, piece->bytes, piece->length)) {
		estimate(http, piece);
		piece_skip(piece, piece->length);
		return;
	}
	if (piece->side == SERVER)
		end_estimated_response(http);
	message->state = START_LINE;
	message->head_bytes = 0;
}

static void feed(struct parser *parser, struct piece piece)
{
	struct http1 *http = (struct http1 *)parser;
	while (piece.length && !http->is_over) {
		enum state state = http->messages[piece.side].state;
		if (state == LOST)
			feed_lost(http, &piece);
		else if (state >= BODY)
			feed_body(http, &piece);
		else
			feed_line(http, &piece);
	}
	if (http->successor && piece.length)
		http->successor->feed(http->successor, piece);
}

static size_t only_counts(const struct parser *parser, enum side side)
{
	const struct http1 *http = (const struct http1 *)parser;
	const struct message *message = &http->messages[side];
	bool in_body = !http->is_over && (message->state == BODY || message->state == CHUNK);
	return in_body ? (size_t)message->bytes_left : 0;
}

static void close_parser(struct parser *parser, struct stream_end end)
{
	struct http1 *http = (struct http1 *)parser;
	const struct message *response = &http->messages[SERVER];
	if (http->messages[CLIENT].state == HEADERS)
		end_head_of_request(http);
	if (!http->began && http->messages[CLIENT].line.length)
		layer_obscure(&http->layer, REASON_NOT_HTTP);
	if (response->state == UNTIL_CLOSE && end.server_finished)
		end_message(http, SERVER);
	/* What the server says here without a line's end is no response, nor is it silence. */
	if (response->state == START_LINE && response->line.length)
		layer_obscure(&http->layer, REASON_MALFORMED);
	end_estimated_response(http);
	for (size_t row; (row = oldest_unanswered(http)) != NO_ROW; retire_oldest(http, false))
		exchange_give_up(&http->layer, row, end.time_s, end.first);
	if (http->successor)
		http->successor->close(http->successor, end);
	buffer_free(&http->messages[CLIENT].line);
	buffer_free(&http->messages[SERVER].line);
	buffer_free(&http->target);
	buffer_free(&http->host);
	array_free(&http->unanswered);
	free(http);
}

struct parser *http1_new(const struct layer *layer, parser_new_fn *open_tunnel)
{
	struct http1 *http = xcalloc(1, sizeof *http);
	http->parser = (struct parser){ feed, close_parser, only_counts };
	http->layer = *layer;
	http->open_tunnel = open_tunnel;
	for (enum side side = CLIENT; side <= SERVER; side++)
		http->messages[side] =
			(struct message){ .state = layer->joined_late ? LOST : START_LINE, NO_ROW };
	return &http->parser;
}
