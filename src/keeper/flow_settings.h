/* The constants of flows.bpf.c, filled in before it is loaded. */
#pragma once

#include <linux/types.h>

struct flow_settings {
	__u64 netns_cookie; /* Only this network namespace's sockets count; 0 for any. */
	__u64 snap_bytes;
};
