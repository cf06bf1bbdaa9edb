#include "tests/capture/wire.h"

#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <string.h>

#include "capture/parse/cursor.h"

void wire_start(struct wire *wire, const struct dissector_hooks *hooks, bool headers_only)
{
	*wire = (struct wire){ dissector_new(hooks, headers_only), .ports = { 1024, 80 } };
	result_init(&wire->result);
	result_enter_phase(&wire->result, "start", 0);
}

void wire_free(struct wire *wire)
{
	dissector_free(wire->dissector);
	result_free(&wire->result);
	buffer_free(&wire->text);
}

void wire_segment(struct wire *wire, enum side side, uint32_t seq, uint32_t ack, uint8_t flags,
		  const void *payload, size_t length)
{
	struct {
		struct iphdr ip;
		struct tcphdr tcp;
	} head = { { .version = 4, .ihl = 5, .protocol = IPPROTO_TCP }, { .th_off = 5 } };
	size_t total_bytes = sizeof head + length;
	head.ip.tot_len = htons(total_bytes > UINT16_MAX ? 0 : (uint16_t)total_bytes);
	head.ip.saddr = htonl(0x0a000001 + side);
	head.ip.daddr = htonl(0x0a000001 + other_side(side));
	head.tcp.th_sport = htons(wire->ports[side]);
	head.tcp.th_dport = htons(wire->ports[other_side(side)]);
	head.tcp.th_seq = htonl(seq);
	head.tcp.th_ack = htonl(ack);
	head.tcp.th_flags = flags;
	head.tcp.th_win = wire->window_is_closed ? 0 : UINT16_MAX;

	scoped_buffer struct buffer frame = { 0 };
	buffer_add(&frame, &head, sizeof head);
	if (payload)
		buffer_add(&frame, payload,
			   wire->snap_bytes ? smaller(length, wire->snap_bytes) : length);
	dissector_add_packet(wire->dissector,
			     &(struct packet){ wire->time_ns, LINK_RAW, (const uint8_t *)frame.data,
					       frame.length, total_bytes, wire->interface });
}

void wire_send(struct wire *wire, enum side side, uint8_t flags, const void *payload, size_t length)
{
	bool is_first = side == CLIENT && flags & TCP_SYN;
	wire_segment(wire, side, wire->seqs[side], wire->seqs[other_side(side)],
		     is_first ? flags : flags | TCP_ACK, payload, length);
	wire->seqs[side] += (uint32_t)length + (flags & (TCP_SYN | TCP_FIN) ? 1 : 0);
}

void wire_connect(struct wire *wire)
{
	wire->ports[CLIENT]++;
	wire_send(wire, CLIENT, TCP_SYN, NULL, 0);
	wire_send(wire, SERVER, TCP_SYN, NULL, 0);
	wire_send(wire, CLIENT, 0, NULL, 0);
}

void wire_say(struct wire *wire, enum side side, const char *text)
{
	wire_send(wire, side, 0, text, strlen(text));
}

void wire_spell(struct wire *wire, enum side side, const void *payload, size_t length)
{
	for (size_t i = 0; i < length; i++)
		wire_send(wire, side, 0, (const char *)payload + i, 1);
}

const char *wire_finish(struct wire *wire)
{
	struct buffer *text = &wire->text;
	finish_into(wire->dissector, &wire->result);
	array_each(request, &wire->result.ledger.requests) {
		buffer_printf(text, "%s %s ", request->method ? request->method : "-",
			      request->url ? request->url : "-");
		if (request->http_status == UNKNOWN)
			buffer_add_char(text, '-');
		else
			buffer_printf(text, "%d", (int)request->http_status);
		buffer_printf(text, " %lld", (long long)request->body_bytes);
		if (request->body_bytes_up)
			buffer_printf(text, " +%lld", (long long)request->body_bytes_up);
		buffer_printf(text, "%s%s\n", request->complete ? "" : " cut",
			      request->exact ? "" : " ~");
	}
	return buffer_text(text);
}

const char *wire_reason(const struct wire *wire)
{
	const char *reason = wire->result.ledger.connections.items[0].opaque_reason;
	return reason ? reason : "";
}
