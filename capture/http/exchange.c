#include "capture/http/exchange.h"

#include "base/redact.h"
#include "base/text.h"

static const char *keep_redacted(const struct layer *layer, struct slice text)
{
	scoped_free char *valid = text_from_bytes(text.at, text.length);
	scoped_free char *redacted = redact_text(valid);
	return layer_keep(layer, text_slice(redacted));
}

size_t exchange_begin(const struct layer *layer, const char *protocol, double start_s)
{
	struct ledger *ledger = &layer->dissection->ledger;
	struct request *request = ledger_add_request(ledger);
	request->connection = (int64_t)layer->connection + 1;
	request->protocol = protocol;
	request->exact = protocol != NULL;
	request->body_bytes = request->body_bytes_up = 0;
	request->start_s = request->end_s = start_s;
	if (protocol)
		layer_connection(layer)->protocol = protocol;
	return ledger->requests.count - 1;
}

static struct slice without_port(struct slice host)
{
	const char *colon = memrchr(host.at, ':', host.length);
	if (colon && host.at[host.length - 1] != ']')
		host.length = (size_t)(colon - host.at);
	return host;
}

void exchange_set_url(const struct layer *layer, size_t row, struct slice host, struct slice target)
{
	struct connection *connection = layer_connection(layer);
	scoped_buffer struct buffer url = { 0 };
	if (host.length && !connection->server_name && !memchr(host.at, '@', host.length))
		connection->server_name = layer_keep(layer, without_port(host));
	if (!host.length) /* Until the run is finished, the peer is the server. */
		host = text_slice(connection->peer);
	bool is_whole_server = slice_is(target, "*");
	if (is_whole_server || !target.length || *target.at == '/') {
		buffer_add_text(&url, layer->encrypted ? "https://" : "http://");
		buffer_add(&url, host.at, host.length);
	}
	if (!is_whole_server)
		buffer_add(&url, target.at, target.length);
	exchange_row(layer, row)->url = keep_redacted(layer, buffer_slice(&url));
	exchange_row(layer, row)->object =
		ledger_object(&layer->dissection->ledger, buffer_text(&url));
}

/* Several ranges have no one start and end, and a suffix has none until it is answered. */
static void read_range(struct request *request, struct slice value)
{
	if (!slice_take_prefix(&value, "bytes=") || memchr(value.at, ',', value.length))
		return;
	request->range_start = slice_take_number(&value, 10);
	if (request->range_start != UNKNOWN && slice_take_prefix(&value, "-"))
		request->range_end = slice_take_number(&value, 10);
}

static void read_content_range(struct request *request, struct slice value)
{
	if (!request->range || request->range_end != UNKNOWN ||
	    !slice_take_prefix(&value, "bytes "))
		return;
	int64_t start = slice_take_number(&value, 10);
	int64_t end = slice_take_prefix(&value, "-") ? slice_take_number(&value, 10) : UNKNOWN;
	if (start != UNKNOWN && end != UNKNOWN) {
		request->range_start = start;
		request->range_end = end;
	}
}

/* With several caches on the way, one hit spared the origin. */
static void read_cache_status(struct request *request, struct slice value)
{
	if (slice_has(value, "hit"))
		request->cache = "hit";
	else if (!request->cache && (slice_has(value, "miss") || slice_has(value, "expired")))
		request->cache = "miss";
}

static void read_content_length(struct request *request, struct slice value)
{
	request->content_length = slice_take_number(&value, 10);
}

static void read_expect(struct request *request, struct slice value)
{
	if (slice_is(value, "100-continue"))
		request->continue_wait_s = 0;
}

#define KEPT(field) offsetof(struct request, field)

static const struct header {
	enum side side;
	const char *name;
	size_t offset; /* Of the field that holds its text. */
	const char *(*keep)(const struct layer *layer, struct slice text);
	void (*read)(struct request *request, struct slice value);
} headers[] = {
	{ CLIENT, "range", KEPT(range), layer_keep, read_range },
	{ SERVER, "content-range", KEPT(content_range), layer_keep, read_content_range },
	{ CLIENT, "expect", .read = read_expect },
	{ SERVER, "content-length", .read = read_content_length },
	{ SERVER, "content-type", KEPT(content_type), layer_keep, NULL },
	{ SERVER, "content-encoding", KEPT(content_encoding), layer_keep, NULL },
	{ SERVER, "location", KEPT(location), keep_redacted, NULL },
	{ SERVER, "retry-after", KEPT(retry_after), layer_keep, NULL },
	{ SERVER, "x-cache", .read = read_cache_status },
	{ SERVER, "x-cache-status", .read = read_cache_status },
	{ SERVER, "cf-cache-status", .read = read_cache_status },
	{ SERVER, "cache-status", .read = read_cache_status },
};

void exchange_add_header(const struct layer *layer, size_t row, enum side side, struct slice name,
			 struct slice value)
{
	struct request *request = exchange_row(layer, row);
	for (const struct header *header = headers; header < headers + ARRAY_LENGTH(headers);
	     header++) {
		if (header->side != side || !slice_is(name, header->name))
			continue;
		const char **field = (const char **)((char *)request + header->offset);
		if (header->keep && *field)
			return;
		if (header->keep)
			*field = header->keep(layer, value);
		if (header->read)
			header->read(request, value);
		return;
	}
}

void exchange_add_bytes(const struct layer *layer, size_t row, const struct piece *piece,
			size_t body_bytes)
{
	struct request *request = exchange_row(layer, row);
	/* The wait lasts from the head to the body, or to an answer that makes the body needless.
	 */
	if (request->continue_wait_s == 0 && !request->body_bytes_up &&
	    isnan(request->response_start_s) && (body_bytes || piece->side == SERVER))
		request->continue_wait_s = fmax(piece->first_s - request->sent_s, 0);
	if (piece->side == CLIENT) {
		request->body_bytes_up += (int64_t)body_bytes;
		if (isfinite(piece->last_s))
			request->sent_s = fmax(piece->last_s, request->start_s);
		return;
	}
	request->body_bytes += (int64_t)body_bytes;
	if (isnan(request->response_start_s))
		request->response_start_s = fmax(piece->first_s, request->start_s);
	if (piece->last_s > request->end_s)
		request->end_s = piece->last_s;
}

void exchange_give_up(const struct layer *layer, size_t row, double time_s, enum side by)
{
	struct request *request = exchange_row(layer, row);
	if (isnan(time_s) || time_s > request->end_s)
		request->end_s = time_s;
	if (!isnan(time_s))
		request->ended_by = by == CLIENT ? "client" : "server";
}
