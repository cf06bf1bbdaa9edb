#include "keeper/tap.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "keeper/cgroup_filter.h"

#define WHOLE_PACKET_BYTES 262144 /* Offloading makes packets far larger than the link's. */
#define HEADERS_BYTES 128
#define RING_BYTES (64 << 20)
#define HEADERS_RING_BYTES (32 << 20)
/* The longest that a packet waits in a half-filled block, and so the end of a run for it. */
#define BLOCK_TIMEOUT_MS 4
#define BPF_DESCRIPTORS 32 /* More than its maps and programs take while they are loaded. */

/* Returns 0, PCAP_ERROR_PERM_DENIED, or -1 with err set. */
static int activate(pcap_t *pcap, bool headers_only, struct error *err)
{
	pcap_set_snaplen(pcap, headers_only ? SLL2_HDR_LEN + HEADERS_BYTES : WHOLE_PACKET_BYTES);
	pcap_set_buffer_size(pcap, headers_only ? HEADERS_RING_BYTES : RING_BYTES);
	pcap_set_timeout(pcap, BLOCK_TIMEOUT_MS);
	pcap_set_tstamp_precision(pcap, PCAP_TSTAMP_PRECISION_NANO);
	/* Listen to a protocol that nothing speaks, until the filter is in place. */
	pcap_set_protocol_linux(pcap, ETH_P_802_EX1);
	int status = pcap_activate(pcap);
	if (status == PCAP_ERROR_PERM_DENIED)
		return status;
	if (status < 0 || pcap_set_datalink(pcap, DLT_LINUX_SLL2) < 0)
		return error_system(err, "cannot capture packets: %s", pcap_geterr(pcap));

	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog drop_all = { 1, &drop };
	if (fcntl(pcap_fileno(pcap), F_SETFD, FD_CLOEXEC) < 0 ||
	    setsockopt(pcap_fileno(pcap), SOL_SOCKET, SO_ATTACH_FILTER, &drop_all,
		       sizeof drop_all) < 0)
		return error_system(err, "cannot filter the capture: %m");
	return 0;
}

/* Returns its index, 0 for all, or -1. Asking the kernel by name could make it load a module. */
static int find_interface(const char *name, struct error *err)
{
	if (!name || text_equal(name, "any"))
		return 0;
	struct if_nameindex *all = if_nameindex();
	if (!all)
		return error_system(err, "cannot list the network interfaces: %m");
	struct suggestion suggestion = { .word = name };
	const struct if_nameindex *each = all;
	for (; each->if_index && !text_equal(each->if_name, name); each++)
		suggestion_offer(&suggestion, each->if_name);
	int index = (int)each->if_index;
	if (!index)
		index = error_input(err, "there is no network interface '%s'; %s", name,
				    suggestion_hint(&suggestion, "", "`ip link` lists them").text);
	if_freenameindex(all);
	return index;
}

static int start_listening(int packet_fd, int index, struct error *err)
{
	struct ifreq device = { .ifr_ifindex = index };
	if (index && ioctl(packet_fd, SIOCGIFNAME, &device) == 0 &&
	    ioctl(packet_fd, SIOCGIFFLAGS, &device) == 0 && !(device.ifr_flags & IFF_UP))
		return error_input(err, "the network interface '%s' is down; choose another",
				   device.ifr_name);
	struct sockaddr_ll address = { .sll_family = AF_PACKET,
				       .sll_protocol = htons(ETH_P_ALL),
				       .sll_ifindex = index };
	if (bind(packet_fd, (struct sockaddr *)&address, sizeof address) < 0)
		return error_system(err, "cannot start the capture: %m");
	return 0;
}

/* libbpf tries the kernel's features first, and takes a lack of descriptors for a missing one. */
static bool lacks_descriptors(int any_fd)
{
	int copies[BPF_DESCRIPTORS];
	size_t count = 0;
	while (count < BPF_DESCRIPTORS && (copies[count] = dup(any_fd)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(copies[i]);
	return count < BPF_DESCRIPTORS;
}

static bool is_refusal(bool has_cgroup, int why)
{
	if (has_cgroup)
		return cgroup_filter_is_refused();
	return why == EPERM || why == EACCES || why == EROFS || why == ENOSYS || why == ENODEV;
}

/*
 * Whether to go on although the kernel does not pick the packets, for the reason `why`. A shortage
 * is always an error, since a user can arrange one by lowering a limit. Under sudo, a filter would
 * show other people's packets, so only the machine's own refusal leads there.
 */
static int allow_fallback(int packet_fd, bool has_cgroup, bool is_sudo_filter, int why,
			  struct error *err)
{
	if (is_refusal(has_cgroup, why))
		return 0;
	if (why == EMFILE || lacks_descriptors(packet_fd))
		return error_system(
			err,
			"cannot pick out the case's packets: too few file descriptors are left; raise the limit with ulimit -n");
	if (!is_sudo_filter && why != ENFILE && why != ENOMEM && why != ENOSPC && why != EAGAIN)
		return 0;
	return error_system(err, "cannot pick out the case's packets by its cgroup: %s",
			    strerror(why));
}

int tap_open(const struct keeper_request *request, bool for_root, int cgroup_errno,
	     struct keeper_grant *grant, struct error *err)
{
	char why[PCAP_ERRBUF_SIZE];
	int index = find_interface(request->interface, err);
	if (index < 0)
		return -1;
	if (!(grant->pcap = pcap_create("any", why)))
		return error_system(err, "cannot capture packets: %s", why);
	int status = activate(grant->pcap, request->headers_only, err);
	if (status == PCAP_ERROR_PERM_DENIED && request->packets == PACKETS_REQUIRED)
		return error_system(
			err,
			"cannot capture packets: root lacks CAP_NET_RAW here; grant it, or " USE_THE_PROBE);
	if (status < 0) {
		pcap_close(take(grant->pcap));
		return status == PCAP_ERROR_PERM_DENIED ? 0 : -1;
	}

	int packet_fd = pcap_fileno(grant->pcap);
	unsigned snap_bytes = (unsigned)pcap_snapshot(grant->pcap) - SLL2_HDR_LEN;
	bool has_cgroup = grant->runs_cgroup_fd >= 0;
	if (has_cgroup)
		grant->flow_map_fd = cgroup_filter_attach(packet_fd, grant->runs_cgroup_fd,
							  snap_bytes, for_root);
	if (grant->flow_map_fd < 0 &&
	    allow_fallback(packet_fd, has_cgroup, request->has_filter && !for_root,
			   has_cgroup ? errno : cgroup_errno, err) < 0)
		return -1;
	return start_listening(packet_fd, index, err);
}
