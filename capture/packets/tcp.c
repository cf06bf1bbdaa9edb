#include "capture/packets/tcp.h"

#include <string.h>

#include "capture/parse/bounds.h"

#define NOTHING_ACKED INT64_MIN
#define LARGEST_WINDOW_BYTES (INT64_C(1) << 30) /* RFC 7323 */

#define REASON_HOLE "some of its packets are missing from the capture"
#define REASON_DISORDER "too much of it arrived out of order"

struct segment {
	int64_t start, acks; /* Positions in its own direction, and in the other. */
	size_t length, captured_bytes;
	const uint8_t *bytes;
	double time_s;
	uint8_t flags;
};

void tcp_init(struct tcp *tcp, const struct layer *layer, size_t *held_bytes_in_all)
{
	*tcp = (struct tcp){ .channel.layer = *layer, .stream_end.time_s = NAN };
	tcp->syn_s = tcp->syn_ack_s = tcp->window.closed_s = NAN;
	tcp->held_bytes_in_all = held_bytes_in_all;
}

static int64_t position(const struct tcp_direction *direction, uint32_t seq)
{
	return direction->highest +
	       (int32_t)(seq - direction->origin - (uint32_t)direction->highest);
}

static uint32_t first_data_seq(const struct datagram *datagram)
{
	return datagram->seq + (datagram->flags & TCP_SYN ? 1 : 0);
}

static int64_t segment_end(const struct segment *segment)
{
	return segment->start + (int64_t)segment->length + (segment->flags & TCP_FIN ? 1 : 0);
}

static struct segment make_segment(const struct tcp *tcp, enum side side,
				   const struct datagram *datagram, double time_s)
{
	bool acks = datagram->flags & TCP_ACK;
	return (struct segment){
		.start = position(&tcp->directions[side], first_data_seq(datagram)),
		.acks = acks ? position(&tcp->directions[other_side(side)], datagram->ack)
			     : NOTHING_ACKED,
		/* What a reset carries is a diagnostic, not part of the stream. */
		.length = datagram->flags & TCP_RST ? 0 : datagram->payload_bytes,
		.captured_bytes = datagram->flags & TCP_RST ? 0 : datagram->captured_bytes,
		.bytes = datagram->payload,
		.time_s = time_s,
		.flags = datagram->flags,
	};
}

bool tcp_is_reopened(const struct tcp *tcp, enum side side, const struct datagram *datagram)
{
	const struct tcp_direction *direction = &tcp->directions[side];
	return datagram->flags & TCP_SYN && direction->started &&
	       direction->origin != first_data_seq(datagram);
}

bool tcp_is_news(const struct tcp *tcp, enum side side, const struct datagram *datagram)
{
	struct segment segment = make_segment(tcp, side, datagram, 0);
	return segment_end(&segment) > tcp->directions[side].highest ||
	       segment.acks > tcp->directions[other_side(side)].acked;
}

static void pass_on(struct tcp *tcp, enum side side, const uint8_t *bytes, int64_t end)
{
	struct tcp_direction *direction = &tcp->directions[side];
	if (end <= direction->next || direction->finished)
		return;
	channel_feed(&tcp->channel, (struct piece){ side, bytes, (size_t)(end - direction->next),
						    direction->latest_s, direction->latest_s,
						    tcp->window.total_s });
	direction->next = end;
}

bool tcp_is_connecting(const struct tcp *tcp)
{
	const struct tcp_direction *client = &tcp->directions[CLIENT];
	return !isnan(tcp->syn_s) && isnan(tcp->syn_ack_s) && !client->highest &&
	       !tcp->directions[SERVER].highest;
}

static void end_connection(struct tcp *tcp)
{
	bool was_reset = !isnan(tcp->stream_end.time_s) && tcp->stream_end.first == SERVER;
	if (tcp_is_connecting(tcp))
		layer_connection(&tcp->channel.layer)->failure =
			was_reset ? FAILURE_REFUSED : FAILURE_UNANSWERED;
	tcp->closed = true;
	channel_close(&tcp->channel, tcp->stream_end);
}

/* Bytes behind a hole are of no use to the receiver until it is filled, so time never goes back. */
static void deliver(struct tcp *tcp, enum side side, const struct segment *segment)
{
	struct tcp_direction *direction = &tcp->directions[side];
	if (segment_end(segment) > direction->next && segment->time_s > direction->latest_s)
		direction->latest_s = segment->time_s;
	int64_t captured_end = segment->start + (int64_t)segment->captured_bytes;
	int64_t end = segment->start + (int64_t)segment->length;
	if (captured_end > direction->next && segment->captured_bytes)
		pass_on(tcp, side, segment->bytes + (direction->next - segment->start),
			captured_end);
	pass_on(tcp, side, NULL, end);

	if (!(segment->flags & (TCP_FIN | TCP_RST)) || tcp->closed)
		return;
	if (isnan(tcp->stream_end.time_s) || segment->time_s < tcp->stream_end.time_s) {
		tcp->stream_end.time_s = segment->time_s;
		tcp->stream_end.first = side;
	}
	if (segment->flags & TCP_FIN && !direction->finished) {
		direction->finished = true;
		direction->next++;
		tcp->stream_end.server_finished |= side == SERVER;
	}
	if (segment->flags & TCP_RST ||
	    (direction->finished && tcp->directions[other_side(side)].finished))
		end_connection(tcp);
}

static bool is_due(const struct tcp *tcp, enum side side, const struct segment *segment)
{
	const struct tcp_direction *peer = &tcp->directions[other_side(side)];
	return segment->start <= tcp->directions[side].next &&
	       (segment->acks <= peer->next || peer->finished);
}

static struct segment *first_held(const struct tcp *tcp, enum side side)
{
	const struct tcp_direction *direction = &tcp->directions[side];
	return direction->first_held < direction->held.count
		       ? direction->held.items[direction->first_held]
		       : NULL;
}

static void hold(struct tcp *tcp, enum side side, const struct segment *segment)
{
	struct tcp_direction *direction = &tcp->directions[side];
	size_t cost_bytes = sizeof *segment + segment->captured_bytes;
	struct segment *copy = xmalloc(cost_bytes);
	*copy = *segment;
	copy->bytes = memcpy(copy + 1, segment->bytes, segment->captured_bytes);
	tcp->held_bytes += cost_bytes;
	*tcp->held_bytes_in_all += cost_bytes;

	size_t low = direction->first_held, high = direction->held.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (direction->held.items[middle]->start <= copy->start)
			low = middle + 1;
		else
			high = middle;
	}
	(void)array_push(&direction->held);
	struct segment **place = direction->held.items + low;
	memmove(place + 1, place, (direction->held.count - 1 - low) * sizeof *place);
	*place = copy;
}

static void deliver_first_held(struct tcp *tcp, enum side side)
{
	struct tcp_direction *direction = &tcp->directions[side];
	scoped_free struct segment *segment = direction->held.items[direction->first_held++];
	size_t cost_bytes = sizeof *segment + segment->captured_bytes;
	tcp->held_bytes -= cost_bytes;
	*tcp->held_bytes_in_all -= cost_bytes;
	size_t left = direction->held.count - direction->first_held;
	if (!left) {
		array_free(&direction->held);
		direction->first_held = 0;
	} else if (left < direction->first_held) {
		memmove(direction->held.items, direction->held.items + direction->first_held,
			left * sizeof *direction->held.items);
		direction->held.count = left;
		direction->first_held = 0;
	}
	deliver(tcp, side, segment);
}

static void deliver_all_due(struct tcp *tcp)
{
	for (bool moved = true; moved;) {
		moved = false;
		for (enum side side = CLIENT; side <= SERVER; side++)
			for (const struct segment *first;
			     (first = first_held(tcp, side)) && is_due(tcp, side, first);
			     moved = true)
				deliver_first_held(tcp, side);
	}
}

static void skip_hole(struct tcp *tcp, enum side side, int64_t end, const char *reason)
{
	struct tcp_direction *direction = &tcp->directions[side];
	if (end <= direction->next || direction->finished)
		return;
	if (!tcp->channel.ignored)
		layer_obscure(&tcp->channel.layer, reason);
	direction->latest_s = fmax(direction->latest_s, tcp->directions[other_side(side)].latest_s);
	pass_on(tcp, side, NULL, end);
}

/* A lone byte that is acknowledged but was never seen is a FIN, which hides nothing. */
static void skip_to_ack(struct tcp *tcp, enum side side, int64_t ack, const char *reason)
{
	const struct segment *first = first_held(tcp, side);
	if (first && first->start < ack)
		ack = first->start;
	if (ack > tcp->directions[side].next + 1)
		skip_hole(tcp, side, ack, reason);
}

/* Of the two segments that wait in front, the one that the other acknowledges, or the older. */
static enum side longest_waiting(const struct tcp *tcp)
{
	const struct segment *client = first_held(tcp, CLIENT), *server = first_held(tcp, SERVER);
	if (!client || !server)
		return client ? CLIENT : SERVER;
	if ((server->acks > client->start) != (client->acks > server->start))
		return server->acks > client->start ? CLIENT : SERVER;
	return client->time_s <= server->time_s ? CLIENT : SERVER;
}

static void stop_waiting(struct tcp *tcp, const char *reason)
{
	enum side side = longest_waiting(tcp);
	const struct segment *first = first_held(tcp, side);
	skip_to_ack(tcp, other_side(side), first->acks, reason);
	skip_hole(tcp, side, first->start, reason);
	deliver_first_held(tcp, side);
	deliver_all_due(tcp);
}

/* Why the segment in front should wait no longer, or NULL. */
static const char *reason_to_stop_waiting(const struct tcp *tcp, double now_s)
{
	enum side side = longest_waiting(tcp);
	const struct tcp_direction *direction = &tcp->directions[side];
	const struct segment *first = first_held(tcp, side);
	bool was_received = first->start <= direction->next || first->start <= direction->acked;
	if (tcp->closed || (was_received && now_s - first->time_s > LONGEST_REORDERING_S))
		return REASON_HOLE;
	size_t segments = 0;
	for (enum side each = CLIENT; each <= SERVER; each++)
		segments += tcp->directions[each].held.count - tcp->directions[each].first_held;
	if (tcp->held_bytes > MOST_HELD_BYTES || segments > MOST_HELD_SEGMENTS ||
	    *tcp->held_bytes_in_all > MOST_HELD_BYTES_IN_ALL)
		return was_received ? REASON_HOLE : REASON_DISORDER;
	return NULL;
}

static void start_direction(struct tcp_direction *direction, uint32_t origin, double time_s)
{
	if (!direction->started)
		*direction = (struct tcp_direction){ origin, .started = true, .latest_s = time_s };
}

/* Returns whether this is a SYN that was seen before. */
static bool follow_handshake(struct tcp *tcp, enum side side, uint8_t flags, double time_s)
{
	struct connection *row = layer_connection(&tcp->channel.layer);
	if (!(flags & TCP_SYN)) {
		/* A capture at the server sees a round trip only from its SYN-ACK to this. */
		if (isnan(row->connect_s) && side == CLIENT && !isnan(tcp->syn_ack_s) &&
		    !(flags & TCP_RST))
			row->connect_s = fmax(time_s - fmin(tcp->syn_s, tcp->syn_ack_s), 0);
		return false;
	}
	double *seen_s = side == CLIENT ? &tcp->syn_s : &tcp->syn_ack_s;
	bool repeated = !isnan(*seen_s);
	*seen_s = fmin(*seen_s, time_s);
	tcp->channel.layer.joined_late = false;
	return repeated;
}

/* Senders wait for room for a fair segment, so a window need not reach 0 to stop them. */
static void follow_window(struct tcp_window *window, const struct datagram *from_client,
			  double time_s)
{
	if (from_client->flags & TCP_SYN) {
		window->shift = from_client->window_shift;
		window->segment_bytes = from_client->segment_bytes;
		return;
	}
	int64_t room_bytes = (int64_t)from_client->window << window->shift;
	bool is_closed = room_bytes <= window->segment_bytes / 2;
	if (!isnan(window->closed_s))
		window->total_s += fmax(time_s - window->closed_s, 0);
	window->closed_s = is_closed ? time_s : NAN;
}

bool tcp_add(struct tcp *tcp, enum side side, const struct datagram *datagram, double time_s)
{
	struct tcp_direction *own = &tcp->directions[side];
	struct tcp_direction *peer = &tcp->directions[other_side(side)];
	start_direction(own, first_data_seq(datagram), time_s);
	if (datagram->flags & TCP_ACK)
		start_direction(peer, datagram->ack, time_s);
	bool repeated = follow_handshake(tcp, side, datagram->flags, time_s);
	if (side == CLIENT && !(datagram->flags & TCP_RST))
		follow_window(&tcp->window, datagram, time_s);

	struct segment segment = make_segment(tcp, side, datagram, time_s);
	int64_t end = segment_end(&segment);
	if (end - own->highest > LARGEST_WINDOW_BYTES)
		return false;
	if (segment.acks > peer->acked)
		peer->acked = segment.acks;
	bool is_keep_alive = segment.length == 1 && end == own->highest && end <= own->acked;
	repeated |= end > segment.start && segment.start < own->highest && !is_keep_alive;
	if (end > own->highest && end > segment.start)
		own->highest = end;
	if (tcp->closed)
		return repeated;

	if ((end > segment.start && end > own->next) || segment.flags & TCP_RST) {
		if (is_due(tcp, side, &segment))
			deliver(tcp, side, &segment);
		else
			hold(tcp, side, &segment);
	}
	if (tcp->held_bytes)
		deliver_all_due(tcp);
	for (const char *why; tcp->held_bytes && (why = reason_to_stop_waiting(tcp, time_s));)
		stop_waiting(tcp, why);
	return repeated;
}

void tcp_close(struct tcp *tcp)
{
	while (tcp->held_bytes)
		stop_waiting(tcp, REASON_HOLE);
	if (tcp->closed)
		return;
	for (enum side side = CLIENT; side <= SERVER; side++)
		skip_to_ack(tcp, side, tcp->directions[side].acked, REASON_HOLE);
	end_connection(tcp);
}
