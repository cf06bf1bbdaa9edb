/* Loads flows.bpf.c, which picks the cases' packets out of a capture. */
#pragma once

#include <stdbool.h>

/*
 * Makes the packet socket pass the first `snap_bytes` of the cgroup's packets, for good, and
 * returns the map of the run's flows. On failure returns -1 with errno set, and leaves the socket
 * alone. `any_namespace` also trusts sockets of other network namespaces than the caller's.
 */
int cgroup_filter_attach(int packet_fd, int cgroup_fd, unsigned snap_bytes, bool any_namespace);
/* Whether this build or this machine rules the filter out, as opposed to being short of something.
 */
bool cgroup_filter_is_refused(void);
