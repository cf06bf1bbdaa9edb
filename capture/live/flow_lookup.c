#include "capture/live/flow_lookup.h"

#include <arpa/inet.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/flow_map.h"

/* `answer` takes the value of a lookup, or the next key. */
static bool ask(enum bpf_cmd command, int map_fd, const struct flow_key *key, void *answer)
{
	union bpf_attr request;
	memset(&request, 0, sizeof request);
	request.map_fd = (uint32_t)map_fd;
	request.key = (uintptr_t)key;
	request.value = (uintptr_t)answer;
	return syscall(SYS_bpf, command, &request, sizeof request) == 0;
}

static bool case_holds(int map_fd, const uint8_t *local, uint16_t local_port, const uint8_t *remote,
		       uint16_t remote_port, uint8_t ip_protocol)
{
	flow_mark mark;
	struct flow_key key = { .local_port = htons(local_port),
				.remote_port = htons(remote_port),
				.ip_protocol = ip_protocol };
	memcpy(key.local, local, sizeof key.local);
	memcpy(key.remote, remote, sizeof key.remote);
	return ask(BPF_MAP_LOOKUP_ELEM, map_fd, &key, &mark);
}

unsigned flow_lookup_ends(int map_fd, const struct flow_ends *flow)
{
	bool source = case_holds(map_fd, flow->source, flow->source_port, flow->destination,
				 flow->destination_port, flow->ip_protocol);
	bool destination = case_holds(map_fd, flow->destination, flow->destination_port,
				      flow->source, flow->source_port, flow->ip_protocol);
	return (source ? CASE_HAS_SOURCE : 0) | (destination ? CASE_HAS_DESTINATION : 0);
}

void flow_lookup_forget_all(int map_fd)
{
	struct flow_key next;
	bool more = ask(BPF_MAP_GET_NEXT_KEY, map_fd, NULL, &next);
	for (int count = 0; more && count < FLOW_MAP_ENTRIES; count++) {
		/* Step on first: after a deleted key, the search starts from the top again. */
		struct flow_key key = next;
		more = ask(BPF_MAP_GET_NEXT_KEY, map_fd, &key, &next);
		ask(BPF_MAP_DELETE_ELEM, map_fd, &key, NULL);
	}
}
