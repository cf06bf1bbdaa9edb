#include "capture/packets/frame.h"

#include <netinet/in.h>
#include <string.h>

#include "capture/parse/cursor.h"

enum { ETHER_IPV4 = 0x0800, ETHER_IPV6 = 0x86dd, ETHER_PPPOE = 0x8864 };
enum { PPP_IPV4 = 0x21, PPP_IPV6 = 0x57 };
enum { LINK_COOKED_V1 = 113, LINK_COOKED_V2 = 276 };
enum { NO_ETHER_TYPE = -1 };

static const struct link {
	int type;
	int header_bytes;
	int ether_type_at; /* Without one, the IP version tells. */
} links[] = {
	{ LINK_COOKED_V2, 20, 0 }, { LINK_COOKED_V1, 16, 14 }, { 1, 14, 12 }, /* Ethernet */
	{ 0, 4, NO_ETHER_TYPE },					      /* BSD loopback */
	{ 108, 4, NO_ETHER_TYPE },					      /* OpenBSD loopback */
	{ 101, 0, NO_ETHER_TYPE }, /* Raw IP, as files should name it, */
	{ 12, 0, NO_ETHER_TYPE },  /* as most systems do, */
	{ 14, 0, NO_ETHER_TYPE },  /* and as OpenBSD does. */
	{ 228, 0, NO_ETHER_TYPE }, /* IPv4 */
	{ 229, 0, NO_ETHER_TYPE }, /* IPv6 */
};

struct fragment {
	size_t offset_bytes;
	bool more;
};

static const struct link *find_link(int type)
{
	for (size_t i = 0; i < ARRAY_LENGTH(links); i++)
		if (links[i].type == type)
			return &links[i];
	return NULL;
}

bool dissector_knows_link_type(int link_type)
{
	return find_link(link_type) != NULL;
}

static bool is_vlan_tag(uint32_t ether_type)
{
	return ether_type == 0x8100 || ether_type == 0x88a8 || ether_type == 0x9100;
}

static bool read_link(const struct packet *packet, struct cursor *in, struct datagram *out)
{
	const struct link *link = find_link(packet->link_type);
	const uint8_t *header = link ? cursor_take(in, (size_t)link->header_bytes) : NULL;
	if (!header)
		return false;
	/* Cooked v2 has the device's index; v1 only the direction and the kind of device. */
	uint32_t cooked = 0;
	if (link->type == LINK_COOKED_V1 || link->type == LINK_COOKED_V2)
		memcpy(&cooked, header + (link->type == LINK_COOKED_V2 ? 4 : 0), sizeof cooked);
	out->device = (uint64_t)packet->interface << 32 | cooked;
	out->device_is_vague = link->type == LINK_COOKED_V1;
	if (link->ether_type_at == NO_ETHER_TYPE)
		return true;
	uint32_t type =
		(uint32_t)header[link->ether_type_at] << 8 | header[link->ether_type_at + 1];
	while (is_vlan_tag(type))
		type = cursor_number(in, 4) & 0xffff;
	if (type == ETHER_PPPOE) {
		cursor_take(in, 6);
		type = cursor_number(in, 2);
		return type == PPP_IPV4 || type == PPP_IPV6;
	}
	return type == ETHER_IPV4 || type == ETHER_IPV6;
}

static void map_ipv4(uint8_t mapped[16], const uint8_t *address)
{
	mapped[10] = mapped[11] = 0xff;
	memcpy(mapped + 12, address, 4);
}

/* A length of 0 is BIG TCP or segmentation offload: then out->ip_bytes, the frame's, stands. */
static bool read_ipv4(struct cursor *in, struct datagram *out, struct fragment *fragment)
{
	size_t header_bytes = (size_t)(cursor_number(in, 2) >> 8 & 0xf) * 4;
	size_t total_bytes = cursor_number(in, 2);
	out->ip_id = cursor_number(in, 2);
	uint32_t place = cursor_number(in, 2);
	out->ends.ip_protocol = (uint8_t)cursor_number(in, 2);
	cursor_take(in, 2);
	const uint8_t *addresses = cursor_take(in, 8);
	if (!addresses || header_bytes < 20)
		return false;
	cursor_take(in, header_bytes - 20);
	map_ipv4(out->ends.source, addresses);
	map_ipv4(out->ends.destination, addresses + 4);
	*fragment = (struct fragment){ (size_t)(place & 0x1fff) * 8, place & 0x2000 };
	if (total_bytes)
		out->ip_bytes = smaller(total_bytes, out->ip_bytes);
	return !in->failed;
}

static bool is_extension_header(uint32_t type)
{
	return type == IPPROTO_HOPOPTS || type == IPPROTO_ROUTING || type == IPPROTO_DSTOPTS ||
	       type == IPPROTO_AH || type == IPPROTO_FRAGMENT;
}

static bool read_ipv6(struct cursor *in, struct datagram *out, struct fragment *fragment)
{
	cursor_take(in, 4);
	size_t payload_bytes = cursor_number(in, 2);
	uint32_t next = cursor_number(in, 2) >> 8;
	const uint8_t *addresses = cursor_take(in, 32);
	if (!addresses)
		return false;
	memcpy(out->ends.source, addresses, 16);
	memcpy(out->ends.destination, addresses + 16, 16);
	if (payload_bytes)
		out->ip_bytes = smaller(40 + payload_bytes, out->ip_bytes);
	while (is_extension_header(next) && !fragment->offset_bytes && !in->failed) {
		uint32_t type = next;
		next = cursor_number(in, 1);
		size_t units = cursor_number(in, 1);
		if (type == IPPROTO_FRAGMENT) {
			uint32_t place = cursor_number(in, 2);
			*fragment = (struct fragment){ place & 0xfff8, place & 1 };
			out->ip_id = cursor_number(in, 4);
		} else {
			cursor_take(in, units * (type == IPPROTO_AH ? 4 : 8) + 6);
		}
	}
	out->ends.ip_protocol = (uint8_t)next;
	return !in->failed;
}

static void skip_header(struct datagram *out, size_t header_bytes)
{
	size_t captured_bytes = smaller(header_bytes, out->captured_bytes);
	out->payload += captured_bytes;
	out->captured_bytes -= captured_bytes;
	out->payload_bytes -= header_bytes;
}

static void read_syn_options(struct cursor in, struct datagram *out)
{
	enum { END, PADDING, SEGMENT_SIZE, WINDOW_SCALE, LARGEST_SHIFT = 14 };
	for (uint32_t kind; (kind = cursor_number(&in, 1)) != END;) {
		if (kind == PADDING)
			continue;
		struct cursor value = cursor_part(&in, (size_t)cursor_number(&in, 1) - 2);
		if (kind == SEGMENT_SIZE)
			out->segment_bytes = (uint16_t)cursor_number(&value, 2);
		else if (kind == WINDOW_SCALE)
			out->window_shift =
				(uint8_t)smaller(cursor_number(&value, 1), LARGEST_SHIFT);
	}
}

/* Returns the header's size; 0 if there is none that we know. */
static size_t read_transport(struct datagram *out)
{
	struct cursor in = { out->payload, out->captured_bytes, false };
	uint32_t ports = cursor_number(&in, 4);
	size_t header_bytes = 8;
	if (out->ends.ip_protocol == IPPROTO_TCP) {
		out->seq = cursor_number(&in, 4);
		out->ack = cursor_number(&in, 4);
		header_bytes = (size_t)(cursor_number(&in, 1) >> 4) * 4;
		out->flags = (uint8_t)cursor_number(&in, 1);
		in.failed |= header_bytes < 20;
		struct cursor rest = in; /* A snap length may have cut it off. */
		out->window = (uint16_t)cursor_number(&rest, 2);
		if (out->flags & TCP_SYN && cursor_take(&rest, 4) && !in.failed)
			read_syn_options(cursor_part(&rest, header_bytes - 20), out);
	} else if (out->ends.ip_protocol != IPPROTO_UDP) {
		return 0;
	}
	if (in.failed || header_bytes > out->payload_bytes)
		return 0;
	out->ends.source_port = (uint16_t)(ports >> 16);
	out->ends.destination_port = (uint16_t)ports;
	out->has_ports = true;
	skip_header(out, header_bytes);
	return header_bytes;
}

/* A later fragment of TCP becomes a segment of its own, which TCP's reassembly puts in place. */
static void continue_fragment(const struct fragment_memory *fragments, struct fragment fragment,
			      struct datagram *out)
{
	size_t slots = ARRAY_LENGTH(fragments->firsts);
	for (size_t age = 1; age <= smaller(fragments->count, slots); age++) {
		const struct first_fragment *first =
			&fragments->firsts[(fragments->count - age) % slots];
		const struct datagram *head = &first->datagram;
		if (head->ip_id != out->ip_id || head->ends.ip_protocol != out->ends.ip_protocol ||
		    memcmp(head->ends.source, out->ends.source, 16) != 0 ||
		    memcmp(head->ends.destination, out->ends.destination, 16) != 0 ||
		    fragment.offset_bytes < first->header_bytes)
			continue;
		out->ends.source_port = head->ends.source_port;
		out->ends.destination_port = head->ends.destination_port;
		out->has_ports = true;
		out->seq = head->seq + (uint32_t)(fragment.offset_bytes - first->header_bytes);
		out->ack = head->ack;
		out->flags = head->flags & (fragment.more ? TCP_ACK : TCP_ACK | TCP_FIN);
		return;
	}
}

bool frame_decode(const struct packet *packet, struct fragment_memory *fragments,
		  struct datagram *out)
{
	struct cursor in = { packet->bytes, packet->captured_bytes, false };
	struct fragment fragment = { 0 };
	memset(out, 0, sizeof *out);
	if (!read_link(packet, &in, out) || !in.left)
		return false;
	const uint8_t *ip = in.at;
	out->ip_bytes = in.left;
	if (packet->frame_bytes > packet->captured_bytes)
		out->ip_bytes += packet->frame_bytes - packet->captured_bytes;
	int version = *ip >> 4;
	if (!(version == 4 ? read_ipv4(&in, out, &fragment)
			   : version == 6 && read_ipv6(&in, out, &fragment)) ||
	    (size_t)(in.at - ip) > out->ip_bytes)
		return false;

	out->payload = in.at;
	out->payload_bytes = out->ip_bytes - (size_t)(in.at - ip);
	out->captured_bytes = smaller(in.left, out->payload_bytes);
	if (fragment.offset_bytes) {
		continue_fragment(fragments, fragment, out);
		return true;
	}
	size_t header_bytes = read_transport(out);
	if (fragment.more && header_bytes) {
		fragments->firsts[fragments->count++ % ARRAY_LENGTH(fragments->firsts)] =
			(struct first_fragment){ *out, header_bytes };
		out->flags &= (uint8_t)~TCP_FIN;
	}
	return true;
}
