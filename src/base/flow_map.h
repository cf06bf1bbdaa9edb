/* The layout of the kernel's map of a run's flows, shared by the BPF programs and their reader. */
#pragma once

#include <linux/types.h>

#define FLOW_MAP_ENTRIES 32768
#define FLOW_MAP_OPEN_SOCKETS 65536 /* Whose flows are remembered however long they are silent. */

/* One end that the case holds. An IPv4 address is mapped, as ::ffff:a.b.c.d. */
struct flow_key {
	__be32 local[4], remote[4];
	__be16 local_port, remote_port;
	__u32 ip_protocol;
};

typedef __u8 flow_mark; /* The map's value, which says nothing: the keys are the answer. */
