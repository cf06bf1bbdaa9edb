#include "capture/live/filter.h"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <string.h>
#include <sys/socket.h>

#include "base/memory.h"

#define LOOPBACK_IFINDEX 1
#define LOAD_FACT(name) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(SKF_AD_OFF + SKF_AD_##name))
#define IF_EQUAL(value, skip_if_so, skip_if_not) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_if_so, skip_if_not)

/*
 * Drops what is not IP, and the outgoing copy of each packet on loopback. libpcap would discard
 * that copy too, but only after it had taken room in the ring and been counted as received.
 */
static const struct sock_filter preamble[] = {
	LOAD_FACT(IFINDEX),	    IF_EQUAL(LOOPBACK_IFINDEX, 0, 2),
	LOAD_FACT(PKTTYPE),	    IF_EQUAL(PACKET_OUTGOING, 3, 0),
	LOAD_FACT(PROTOCOL),	    IF_EQUAL(ETH_P_IP, 2, 0),
	IF_EQUAL(ETH_P_IPV6, 1, 0), BPF_STMT(BPF_RET | BPF_K, 0),
};

/*
 * `inbound`, `outbound` and `ifindex` load from negative offsets, which only the kernel answers.
 * Where the filter runs in this process, they would silently drop every packet.
 */
static bool asks_the_kernel(const struct bpf_program *program)
{
	for (unsigned i = 0; i < program->bf_len; i++) {
		const struct bpf_insn *step = &program->bf_insns[i];
		if (BPF_CLASS(step->code) == BPF_LD && BPF_MODE(step->code) == BPF_ABS &&
		    (int32_t)step->k < 0)
			return true;
	}
	return false;
}

int filter_compile(const char *expression, int snap_bytes, struct bpf_program *program,
		   struct error *err)
{
	if (!expression[strspn(expression, " \t\n")])
		return error_input(err, "--filter is empty; give one such as 'tcp port 443'");
	pcap_t *compiler = pcap_open_dead(DLT_RAW, snap_bytes);
	if (!compiler)
		return error_system(err, "cannot compile a filter: %m");
	int result = pcap_compile(compiler, program, expression, true, PCAP_NETMASK_UNKNOWN);
	if (result < 0)
		result = error_input(err, "bad --filter '%s': %s; see pcap-filter(7)", expression,
				     pcap_geterr(compiler));
	pcap_close(compiler);
	if (result < 0 || !asks_the_kernel(program))
		return result;
	pcap_freecode(program);
	return error_input(
		err,
		"bad --filter '%s': a filter cannot select by direction or device here; select hosts and ports, or use --interface",
		expression);
}

bool filter_matches(const struct bpf_program *program, const uint8_t *ip, size_t captured_bytes,
		    size_t ip_bytes)
{
	struct pcap_pkthdr header = { .caplen = (uint32_t)captured_bytes,
				      .len = (uint32_t)ip_bytes };
	return pcap_offline_filter(program, &header, ip) != 0;
}

int filter_install(int packet_fd, const struct bpf_program *program, struct error *err)
{
	static const struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	size_t body_length = program ? program->bf_len : 1;
	size_t length = ARRAY_LENGTH(preamble) + body_length;
	if (length > BPF_MAXINSNS)
		return error_input(err, "--filter is too long for the kernel; simplify it");
	scoped_free struct sock_filter *code = xcalloc(length, sizeof *code);
	memcpy(code, preamble, sizeof preamble);
	memcpy(code + ARRAY_LENGTH(preamble), program ? (const void *)program->bf_insns : &drop,
	       body_length * sizeof *code);
	struct sock_fprog whole = { (unsigned short)length, code };
	if (setsockopt(packet_fd, SOL_SOCKET, SO_ATTACH_FILTER, &whole, sizeof whole) < 0)
		return error_input(err, "the kernel refuses the --filter (%m); simplify it");
	return 0;
}

int filter_lock(int packet_fd, struct error *err)
{
	int locked = 1;
	if (setsockopt(packet_fd, SOL_SOCKET, SO_LOCK_FILTER, &locked, sizeof locked) < 0)
		return error_system(err, "cannot lock the capture's filter: %m");
	return 0;
}
