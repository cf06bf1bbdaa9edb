#include "capture/packets/flows.h"

#include <netinet/in.h>

#include "base/clock.h"
#include "base/random.h"
#include "capture/ledger/dissection.h"
#include "capture/packets/tcp.h"
#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"

#define COPY_WITHIN_S 0.001 /* How soon a packet shows again on a device that looks the same. */
/* How long its device is silent before datagrams count on another. */
#define NEW_ROUTE_AFTER_S 1.0

struct sighting { /* Of one direction. */
	bool seen;
	uint64_t device; /* Where its packets are counted. */
	double latest_s;
	uint64_t recent[4]; /* Fingerprints. */
	size_t recent_count;
};

struct flow {
	TAILQ_ENTRY(flow) link;
	struct flow_list *list;
	struct flow_ends key;
	bool client_is_source; /* Of the key. */
	bool is_tcp;
	struct layer layer;
	unsigned case_ends; /* With the client as the source. */
	/* The first packet joins the log only once the case's ends are sure. */
	bool is_settled;
	enum side first_side;
	int64_t first_ns, first_bytes;
	struct sighting sightings[2];
	struct tcp tcp;
};

void flows_init(struct flows *flows, struct dissection *dissection,
		const struct dissector_hooks *hooks)
{
	*flows = (struct flows){ .dissection = dissection, .hooks = *hooks };
	TAILQ_INIT(&flows->open.flows);
	TAILQ_INIT(&flows->expendable.flows);
	TAILQ_INIT(&flows->closed.flows);
}

/* Keeps the padding zero. */
static void copy_ends(struct flow_ends *to, const struct flow_ends *from, bool reverse)
{
	memset(to, 0, sizeof *to);
	memcpy(to->source, reverse ? from->destination : from->source, sizeof to->source);
	memcpy(to->destination, reverse ? from->source : from->destination, sizeof to->source);
	to->source_port = reverse ? from->destination_port : from->source_port;
	to->destination_port = reverse ? from->source_port : from->destination_port;
	to->ip_protocol = from->ip_protocol;
}

static bool is_descending(const struct flow_ends *ends)
{
	if (ends->source_port != ends->destination_port)
		return ends->source_port > ends->destination_port;
	return memcmp(ends->source, ends->destination, sizeof ends->source) > 0;
}

static void leave_list(struct flow *flow)
{
	if (!flow->list)
		return;
	TAILQ_REMOVE(&flow->list->flows, flow, link);
	flow->list->count--;
}

static void move_to_end(struct flow_list *list, struct flow *flow)
{
	leave_list(flow);
	TAILQ_INSERT_TAIL(&list->flows, flow, link);
	list->count++;
	flow->list = list;
}

static struct flow_list *list_for(struct flows *flows, const struct flow *flow)
{
	if (flow->tcp.closed)
		return &flows->closed;
	bool may_carry_http =
		flow->is_tcp && !flow->tcp.channel.ignored && !tcp_is_connecting(&flow->tcp);
	return may_carry_http ? &flows->open : &flows->expendable;
}

static void ask_case_ends(struct flows *flows, struct flow *flow)
{
	struct flow_ends ends;
	copy_ends(&ends, &flow->key, !flow->client_is_source);
	if (flows->hooks.case_ends)
		flow->case_ends |= flows->hooks.case_ends(flows->hooks.user, &ends);
}

static void add_to_log(struct flows *flows, const struct flow *flow, enum side side,
		       int64_t time_ns, int64_t bytes)
{
	enum side case_side = flow->case_ends == CASE_HAS_DESTINATION ? SERVER : CLIENT;
	if (flow->case_ends != (CASE_HAS_SOURCE | CASE_HAS_DESTINATION))
		packet_log_add_packet(&flows->log, time_ns, side != case_side, bytes);
}

/* That the server is the case's too is known only once it has answered. */
static void settle(struct flows *flows, struct flow *flow)
{
	flow->is_settled = true;
	add_to_log(flows, flow, flow->first_side, flow->first_ns, flow->first_bytes);
	layer_notes(&flow->layer)->case_is_server = flow->case_ends == CASE_HAS_DESTINATION;
	if (flow->case_ends == (CASE_HAS_SOURCE | CASE_HAS_DESTINATION)) {
		layer_connection(&flow->layer)->internal = true;
		channel_close(&flow->tcp.channel, flow->tcp.stream_end);
	}
}

static void forget(struct flows *flows, struct flow *flow)
{
	if (!flow->is_settled)
		settle(flows, flow);
	tcp_close(&flow->tcp);
	leave_list(flow);
	map_remove(&flows->by_ends, &flow->key, sizeof flow->key);
	free(flow);
}

static enum side guess_sender(const struct datagram *datagram)
{
	enum side side;
	if (datagram->flags & TCP_SYN)
		return datagram->flags & TCP_ACK ? SERVER : CLIENT;
	if (datagram->ends.ip_protocol != IPPROTO_TCP)
		return CLIENT;
	if (channel_recognise_side(datagram->payload, datagram->captured_bytes, &side))
		return side;
	return datagram->ends.source_port < datagram->ends.destination_port ? SERVER : CLIENT;
}

static bool has_port(const struct datagram *datagram, uint16_t port)
{
	return datagram->ends.source_port == port || datagram->ends.destination_port == port;
}

/* A long header with version 1, version 2 or a draft's; or else the port must tell. */
static bool is_quic(const struct datagram *datagram)
{
	struct cursor in = { datagram->payload, datagram->captured_bytes, false };
	bool is_long = cursor_number(&in, 1) >= 0xc0;
	uint32_t version = cursor_number(&in, 4);
	return datagram->ends.ip_protocol == IPPROTO_UDP &&
	       (has_port(datagram, 443) ||
		(is_long && (version == 1 || version == 0x6b3343cf || version >> 8 == 0xff0000)));
}

/* Of all that is not TCP, only QUIC can hide a request. */
static void label(struct flow *flow, const struct datagram *datagram)
{
	struct connection *row = layer_connection(&flow->layer);
	bool is_udp = datagram->has_ports && datagram->ends.ip_protocol == IPPROTO_UDP;
	row->transport = flow->is_tcp ? "tcp" : is_udp ? "udp" : "other";
	if (has_port(datagram, 53) || (is_udp && has_port(datagram, 5353))) {
		row->protocol = "DNS";
		flow->tcp.channel.ignored = true;
	} else if (is_quic(datagram)) {
		mark_as_quic(&flow->layer);
	} else if (!flow->is_tcp) {
		row->opaque_reason = REASON_NOT_HTTP;
	}
}

static void add_row(struct flows *flows, struct flow *flow, double time_s)
{
	struct flow_ends ends;
	copy_ends(&ends, &flow->key, !flow->client_is_source);
	flow->layer = dissection_add_connection(flows->dissection, time_s);
	flow->layer.joined_late = true; /* Until a SYN shows. */
	struct connection *row = layer_connection(&flow->layer);
	row->local = keep_address(&flow->layer, ends.source, ends.source_port);
	row->peer = keep_address(&flow->layer, ends.destination, ends.destination_port);
	row->packets_down = row->packets_up = row->wire_bytes_down = row->wire_bytes_up = 0;
	row->frame_bytes_down = row->frame_bytes_up = 0;
	row->retransmits = flow->is_tcp ? 0 : UNKNOWN;
}

static void make_room(struct flows *flows)
{
	if (flows->open.count + flows->expendable.count < MOST_OPEN_FLOWS)
		return;
	struct flow *idlest = TAILQ_FIRST(&flows->expendable.flows);
	if (!idlest) {
		idlest = TAILQ_FIRST(&flows->open.flows);
		layer_obscure(&idlest->layer, REASON_TOO_MANY);
		flows->lost_track = true;
	}
	forget(flows, idlest);
}

static struct flow *open_flow(struct flows *flows, const struct datagram *datagram, double time_s)
{
	make_room(flows);
	struct flow *flow = xcalloc(1, sizeof *flow);
	bool reversed = is_descending(&datagram->ends);
	copy_ends(&flow->key, &datagram->ends, reversed);
	flow->first_side = guess_sender(datagram);
	flow->client_is_source = (flow->first_side == CLIENT) != reversed;
	flow->is_tcp = datagram->has_ports && datagram->ends.ip_protocol == IPPROTO_TCP;
	map_put(&flows->by_ends, &flow->key, sizeof flow->key)->value = flow;
	add_row(flows, flow, time_s);
	tcp_init(&flow->tcp, &flow->layer, &flows->held_bytes);
	label(flow, datagram);
	return flow;
}

/* Without a device to go by, a packet is known by its headers. */
static bool was_just_seen(struct sighting *sighting, const struct datagram *datagram, double time_s)
{
	uint64_t fingerprint =
		hash_bytes(datagram->payload, smaller(datagram->captured_bytes, 16),
			   random_mix((uint64_t)datagram->seq << 32 | datagram->ack) ^
				   ((uint64_t)datagram->ip_id << 32 | datagram->ip_bytes << 8 |
				    datagram->flags));
	for (size_t i = 0; i < ARRAY_LENGTH(sighting->recent); i++)
		if (sighting->recent[i] == fingerprint &&
		    time_s - sighting->latest_s < COPY_WITHIN_S)
			return true;
	sighting->recent[sighting->recent_count++ % ARRAY_LENGTH(sighting->recent)] = fingerprint;
	return false;
}

/*
 * A bridge, VLAN or bond shows a packet once on each device, and perhaps cut differently. So each
 * direction is counted on one device, until another brings something new.
 */
static bool is_copy(struct flow *flow, enum side side, const struct datagram *datagram,
		    double time_s)
{
	struct sighting *sighting = &flow->sightings[side];
	if (sighting->seen && datagram->device != sighting->device &&
	    (flow->is_tcp ? !tcp_is_news(&flow->tcp, side, datagram)
			  : time_s - sighting->latest_s < NEW_ROUTE_AFTER_S))
		return true;
	if (datagram->device_is_vague && was_just_seen(sighting, datagram, time_s))
		return true;
	sighting->seen = true;
	sighting->device = datagram->device;
	sighting->latest_s = time_s;
	return false;
}

static void count(struct flows *flows, struct flow *flow, enum side side,
		  const struct packet *packet, int64_t ip_bytes)
{
	struct connection *row = layer_connection(&flow->layer);
	bool is_first = !row->packets_down && !row->packets_up;
	*(side == CLIENT ? &row->packets_up : &row->packets_down) += 1;
	*(side == CLIENT ? &row->wire_bytes_up : &row->wire_bytes_down) += ip_bytes;
	*(side == CLIENT ? &row->frame_bytes_up : &row->frame_bytes_down) +=
		(int64_t)packet->frame_bytes;
	if (!flow->is_settled)
		ask_case_ends(flows, flow);
	if (is_first) {
		flow->first_ns = packet->time_ns;
		flow->first_bytes = ip_bytes;
		return;
	}
	if (!flow->is_settled)
		settle(flows, flow);
	add_to_log(flows, flow, side, packet->time_ns, ip_bytes);
}

void flows_add(struct flows *flows, const struct packet *packet, const struct datagram *datagram)
{
	if (!flows->dissection->ledger.connections.count)
		flows->first_ns = packet->time_ns;
	double time_s = seconds_from_ns(packet->time_ns - flows->first_ns);
	struct flow_ends key;
	bool reversed = is_descending(&datagram->ends);
	copy_ends(&key, &datagram->ends, reversed);
	struct flow *flow = map_get(&flows->by_ends, &key, sizeof key);
	enum side side = flow && flow->client_is_source == reversed ? SERVER : CLIENT;
	if (flow && flow->is_tcp && tcp_is_reopened(&flow->tcp, side, datagram))
		forget(flows, take(flow));
	if (!flow) {
		flow = open_flow(flows, datagram, time_s);
		side = flow->first_side;
	}

	bool counts = !is_copy(flow, side, datagram, time_s);
	if (counts)
		count(flows, flow, side, packet, (int64_t)datagram->ip_bytes);
	/* A seeming copy may yet fill a hole, as when a bond takes turns between its devices. */
	bool repeated =
		flow->is_tcp && datagram->has_ports && tcp_add(&flow->tcp, side, datagram, time_s);
	struct connection *row = layer_connection(&flow->layer);
	row->retransmits += repeated && counts;
	if (counts && time_s > row->end_s)
		row->end_s = time_s;

	move_to_end(list_for(flows, flow), flow);
	if (flows->closed.count > MOST_CLOSED_FLOWS)
		forget(flows, TAILQ_FIRST(&flows->closed.flows));
}

void flows_close_all(struct flows *flows)
{
	struct flow_list *lists[] = { &flows->open, &flows->expendable, &flows->closed };
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		for (struct flow *flow = TAILQ_FIRST(&lists[i]->flows), *next; flow; flow = next) {
			next = TAILQ_NEXT(flow, link);
			forget(flows, flow);
		}
}

void flows_free(struct flows *flows)
{
	map_free(&flows->by_ends);
	packet_log_free(&flows->log);
}
