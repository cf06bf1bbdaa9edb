/*
 * Picks out the cases' packets in the kernel.
 *
 * Programs on the runs' cgroup note each flow of its sockets, and a filter on the capture's socket
 * passes only noted flows. On the way out the cgroup's hook comes before the packet tap, so even
 * the first SYN is known in time.
 *
 * A packet must be in two maps. `owned` is the truth, and no process can write it. `this_run` is
 * the worker's, which empties it between runs so that one run's stragglers stay out of the next.
 * Whatever the worker does to its map, it cannot see more than the cases' packets.
 *
 * Both maps forget the flows that have been silent longest, which a request that waits for its
 * answer may well be. So a TCP flow is also kept in `still_open` until its socket is closed, and
 * comes back from there. No socket outlives its run.
 */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "base/flow_map.h"
#include "keeper/flow_settings.h"

#define ALLOW 1
#define LOOPBACK_IFINDEX 1
#define MOST_EXTENSION_HEADERS 4
#define TCP_SYN 0x02
#define TCP_ACK 0x10

const volatile struct flow_settings settings;

struct owner {
	__u64 socket_cookie;
	__be32 initial_sequence;
};

#define RECENT_ENTRIES(key_type, value_type, entries) \
	struct {                                      \
		__uint(type, BPF_MAP_TYPE_LRU_HASH);  \
		__uint(max_entries, entries);         \
		__type(key, key_type);                \
		__type(value, value_type);            \
	}

RECENT_ENTRIES(struct flow_key, struct owner, FLOW_MAP_ENTRIES) owned SEC(".maps");
RECENT_ENTRIES(struct flow_key, flow_mark, FLOW_MAP_ENTRIES) this_run SEC(".maps");
RECENT_ENTRIES(__u64, flow_mark, FLOW_MAP_ENTRIES) open_udp_sockets SEC(".maps");
/* Datagrams whose first fragment was passed, with their identification in place of the ports. */
RECENT_ENTRIES(struct flow_key, flow_mark, 4096) datagrams SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, FLOW_MAP_OPEN_SOCKETS);
	__type(key, struct flow_key);
	__type(value, struct owner);
} still_open SEC(".maps");

struct socket_state {
	struct flow_key flow; /* Its key in `still_open`, or zeros. */
	bool is_released;     /* What it sends from now on is the kernel's goodbye. */
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct socket_state);
} socket_states SEC(".maps");

/* Sockets of other network namespaces. An accepted socket inherits its listener's mark. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__type(key, int);
	__type(value, int);
} elsewhere SEC(".maps");

struct headers {
	struct flow_key flow; /* As its sender sees it. */
	__be32 sequence, datagram_id;
	__u8 tcp_flags;
	bool later_fragment, more_fragments;
};

/* Each reader returns the offset of the transport header, or 0. */
static __always_inline __u32 read_ipv4(struct __sk_buff *skb, struct headers *out)
{
	struct iphdr ip;
	if (bpf_skb_load_bytes(skb, 0, &ip, sizeof ip) < 0)
		return 0;
	out->flow.local[2] = out->flow.remote[2] = bpf_htonl(0xffff);
	out->flow.local[3] = ip.saddr;
	out->flow.remote[3] = ip.daddr;
	out->flow.ip_protocol = ip.protocol;
	out->datagram_id = ip.id;
	out->later_fragment = ip.frag_off & bpf_htons(0x1fff);
	out->more_fragments = ip.frag_off & bpf_htons(0x2000);
	return ip.ihl * 4;
}

static __always_inline __u32 read_ipv6(struct __sk_buff *skb, struct headers *out)
{
	struct ipv6hdr ip;
	if (bpf_skb_load_bytes(skb, 0, &ip, sizeof ip) < 0)
		return 0;
	__builtin_memcpy(out->flow.local, &ip.saddr, sizeof ip.saddr);
	__builtin_memcpy(out->flow.remote, &ip.daddr, sizeof ip.daddr);
	__u32 offset = sizeof ip;
	__u8 next = ip.nexthdr;
	for (int i = 0; i < MOST_EXTENSION_HEADERS; i++) {
		struct {
			__u8 next, length;
			__be16 fragment_offset;
			__be32 datagram_id;
		} extension;
		if (next != IPPROTO_HOPOPTS && next != IPPROTO_ROUTING && next != IPPROTO_DSTOPTS &&
		    next != IPPROTO_FRAGMENT)
			break;
		if (bpf_skb_load_bytes(skb, offset, &extension, sizeof extension) < 0)
			return 0;
		if (next == IPPROTO_FRAGMENT) {
			out->datagram_id = extension.datagram_id;
			out->later_fragment = extension.fragment_offset & bpf_htons(0xfff8);
			out->more_fragments = extension.fragment_offset & bpf_htons(1);
		}
		offset += (extension.length + 1) * 8;
		next = extension.next;
	}
	out->flow.ip_protocol = next;
	return offset;
}

/* Both the cgroup's hooks and a cooked capture see a packet from its IP header on. */
static __always_inline bool read_headers(struct __sk_buff *skb, struct headers *out)
{
	__u32 offset = 0;
	if (skb->protocol == bpf_htons(ETH_P_IP))
		offset = read_ipv4(skb, out);
	else if (skb->protocol == bpf_htons(ETH_P_IPV6))
		offset = read_ipv6(skb, out);
	bool tcp = out->flow.ip_protocol == IPPROTO_TCP;
	if (!offset || (!tcp && out->flow.ip_protocol != IPPROTO_UDP))
		return false;
	if (out->later_fragment)
		return true;
	if (bpf_skb_load_bytes(skb, offset, &out->flow.local_port, 2 * sizeof(__be16)) < 0)
		return false;
	return !tcp || (bpf_skb_load_bytes(skb, offset + 4, &out->sequence, 4) == 0 &&
			bpf_skb_load_bytes(skb, offset + 13, &out->tcp_flags, 1) == 0);
}

static __always_inline struct flow_key reversed(const struct flow_key *flow)
{
	struct flow_key back = { .local_port = flow->remote_port,
				 .remote_port = flow->local_port,
				 .ip_protocol = flow->ip_protocol };
	__builtin_memcpy(back.local, flow->remote, sizeof back.local);
	__builtin_memcpy(back.remote, flow->local, sizeof back.remote);
	return back;
}

static __always_inline void keep_while_open(struct bpf_sock *socket, const struct flow_key *flow,
					    const struct owner *owner, bool opens)
{
	if (socket->state == BPF_TCP_LISTEN)
		return;
	struct socket_state *state =
		bpf_sk_storage_get(&socket_states, socket, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!state || state->is_released || (state->flow.ip_protocol && !opens))
		return;
	struct flow_key before = state->flow; /* A socket may connect again after a failure. */
	bpf_map_delete_elem(&still_open, &before);
	state->flow = *flow;
	bpf_map_update_elem(&still_open, flow, owner, BPF_ANY);
}

static __always_inline void note(struct __sk_buff *skb, bool outgoing)
{
	struct headers packet = { 0 };
	struct bpf_sock *socket = skb->sk;
	socket = socket ? bpf_sk_fullsock(socket) : NULL;
	if (!socket || bpf_sk_storage_get(&elsewhere, socket, NULL, 0) ||
	    !read_headers(skb, &packet) || packet.later_fragment)
		return;

	struct flow_key flow = outgoing ? packet.flow : reversed(&packet.flow);
	bool udp = flow.ip_protocol == IPPROTO_UDP;
	struct owner owner;
	__builtin_memset(&owner, 0, sizeof owner);
	owner.socket_cookie = udp ? bpf_get_socket_cookie(skb) : 0;
	owner.initial_sequence = packet.sequence;
	const struct owner *known = bpf_map_lookup_elem(&owned, &flow);
	bool opens = outgoing && (packet.tcp_flags & TCP_SYN);
	if (!udp)
		keep_while_open(socket, &flow, &owner, opens);
	if (known && known->socket_cookie == owner.socket_cookie && !opens)
		return;

	flow_mark mark = 1;
	if (udp)
		bpf_map_update_elem(&open_udp_sockets, &owner.socket_cookie, &mark, BPF_NOEXIST);
	bpf_map_update_elem(&owned, &flow, &owner, BPF_ANY);
	bpf_map_update_elem(&this_run, &flow, &mark, BPF_NOEXIST);
}

SEC("cgroup_skb/egress")
int note_sent(struct __sk_buff *skb)
{
	note(skb, true);
	return ALLOW;
}

SEC("cgroup_skb/ingress")
int note_received(struct __sk_buff *skb)
{
	note(skb, false);
	return ALLOW;
}

/* In a namespace of their own, users can give a socket the addresses of someone else's. */
SEC("cgroup/sock_create")
int note_created(struct bpf_sock *socket)
{
	if (!settings.netns_cookie || bpf_get_netns_cookie(socket) == settings.netns_cookie)
		return ALLOW;
	return bpf_sk_storage_get(&elsewhere, socket, NULL, BPF_SK_STORAGE_GET_F_CREATE) != NULL;
}

SEC("cgroup/sock_release")
int note_released(struct bpf_sock *socket)
{
	__u64 cookie = bpf_get_socket_cookie(socket);
	bpf_map_delete_elem(&open_udp_sockets, &cookie);
	struct socket_state *state =
		bpf_sk_storage_get(&socket_states, socket, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (state) {
		struct flow_key flow = state->flow;
		state->is_released = true;
		bpf_map_delete_elem(&still_open, &flow);
	}
	return ALLOW;
}

static __always_inline void recall_if_open(const struct flow_key *end)
{
	flow_mark mark = 1;
	const struct owner *open = bpf_map_lookup_elem(&still_open, end);
	if (!open)
		return;
	struct owner owner = *open;
	if (!bpf_map_lookup_elem(&owned, end))
		bpf_map_update_elem(&owned, end, &owner, BPF_NOEXIST);
	if (!bpf_map_lookup_elem(&this_run, end))
		bpf_map_update_elem(&this_run, end, &mark, BPF_NOEXIST);
}

/* Ports get reused, by strangers too: a SYN that the case did not send ends its claim. */
static __always_inline bool case_holds(const struct flow_key *end, const struct headers *packet,
				       bool is_sender)
{
	recall_if_open(end);
	const struct owner *owner = bpf_map_lookup_elem(&owned, end);
	if (!owner)
		return false;
	if (end->ip_protocol == IPPROTO_UDP &&
	    !bpf_map_lookup_elem(&open_udp_sockets, &owner->socket_cookie))
		return false;
	if ((packet->tcp_flags & (TCP_SYN | TCP_ACK)) == TCP_SYN &&
	    !(is_sender && owner->initial_sequence == packet->sequence)) {
		bpf_map_delete_elem(&owned, end);
		bpf_map_delete_elem(&still_open, end);
		return false;
	}
	return bpf_map_lookup_elem(&this_run, end) != NULL;
}

/* Only the first fragment has ports. Its verdict holds for the rest. */
static __always_inline bool fragment_passes(const struct headers *packet, bool first_passed)
{
	flow_mark mark = 1;
	struct flow_key datagram = packet->flow;
	datagram.local_port = (__be16)(packet->datagram_id >> 16);
	datagram.remote_port = (__be16)packet->datagram_id;
	if (packet->later_fragment)
		return bpf_map_lookup_elem(&datagrams, &datagram) != NULL;
	if (first_passed)
		bpf_map_update_elem(&datagrams, &datagram, &mark, BPF_ANY);
	else
		bpf_map_delete_elem(&datagrams, &datagram);
	return first_passed;
}

SEC("socket")
int pick(struct __sk_buff *skb)
{
	struct headers packet = { 0 };
	/* Loopback shows each packet twice. */
	if (skb->pkt_type == PACKET_OUTGOING && skb->ifindex == LOOPBACK_IFINDEX)
		return 0;
	if (!read_headers(skb, &packet))
		return 0;
	struct flow_key back = reversed(&packet.flow);
	bool passes = !packet.later_fragment && (case_holds(&packet.flow, &packet, true) ||
						 case_holds(&back, &packet, false));
	if (packet.later_fragment || packet.more_fragments)
		passes = fragment_passes(&packet, passes);
	return passes ? (int)settings.snap_bytes : 0;
}
