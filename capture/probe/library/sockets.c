#include "capture/probe/library/sockets.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "capture/probe/library/steer.h"

#define QUIC_PORT 443
#define MULTIPATH_TCP 262

int socket_option(int fd, int name)
{
	int value = 0;
	kernel(getsockopt, fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof value });
	return value;
}

enum descriptor_kind socket_kind(int fd)
{
	int family = socket_option(fd, SO_DOMAIN);
	if (family != AF_INET && family != AF_INET6)
		return DESCRIPTOR_OTHER;
	int protocol = socket_option(fd, SO_PROTOCOL);
	if (protocol == IPPROTO_UDP && subjects() & PROBE_SOCKETS)
		return DESCRIPTOR_UDP;
	return protocol == IPPROTO_TCP || protocol == MULTIPATH_TCP ? DESCRIPTOR_TCP
								    : DESCRIPTOR_OTHER;
}

static struct probe_address convert_address(const void *address, size_t length)
{
	struct probe_address converted = { 0 };
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} copy = { .six = { 0 } };
	memcpy(&copy, address, MIN(length, sizeof copy));
	if (copy.four.sin_family == AF_INET) {
		converted.ip[10] = converted.ip[11] = 0xff;
		memcpy(converted.ip + 12, &copy.four.sin_addr, 4);
		converted.port = ntohs(copy.four.sin_port);
	} else if (copy.six.sin6_family == AF_INET6) {
		memcpy(converted.ip, &copy.six.sin6_addr, 16);
		converted.port = ntohs(copy.six.sin6_port);
	}
	return converted;
}

static struct probe_address read_address(long system_call, int fd)
{
	struct sockaddr_in6 address = { 0 };
	kernel_call(system_call, fd, (long)&address, (long)&(socklen_t){ sizeof address }, 0, 0, 0);
	return convert_address(&address, sizeof address);
}

static const struct probe_socket unknown_socket = {
	.bytes_down = -1, .unread_bytes = -1, .bytes_up = -1, .retransmits = -1, .min_rtt_ns = -1
};

static struct probe_socket describe(int fd)
{
	struct probe_socket state = unknown_socket;
	state.local = read_address(SYS_getsockname, fd);
	state.peer = read_address(SYS_getpeername, fd);
	struct tcp_info info = { 0 };
	socklen_t length = sizeof info;
	int unread = 0, unacknowledged = 0;
	if (kernel(getsockopt, fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0 ||
	    length < offsetof(struct tcp_info, tcpi_min_rtt) + sizeof info.tcpi_min_rtt)
		return state;
	state.retransmits = info.tcpi_total_retrans;
	state.bytes_down = (int64_t)info.tcpi_bytes_received;
	if (info.tcpi_min_rtt != UINT32_MAX)
		state.min_rtt_ns = info.tcpi_min_rtt * INT64_C(1000);
	if (kernel(ioctl, fd, FIONREAD, &unread) == 0)
		state.unread_bytes = unread;
	/* An acknowledgement between the two questions makes the sum too small, never too large. */
	if (kernel(ioctl, fd, SIOCOUTQ, &unacknowledged) == 0)
		state.bytes_up = (int64_t)info.tcpi_bytes_acked + unacknowledged;
	return state;
}

/* Returns whether it has a peer. */
static bool record_state(int fd, const struct descriptor *socket, struct record record)
{
	if (!(subjects() & PROBE_SOCKETS))
		return false;
	struct probe_socket state = describe(fd);
	record.object = socket->object;
	record_event(record, &state, sizeof state);
	return state.peer.port;
}

void socket_adopt(int fd, struct descriptor *socket)
{
	socket->copied = true;
	socket->has_peer = record_state(fd, socket, (struct record){ .kind = PROBE_ADOPTED });
}

static bool record_outcome(int fd, struct descriptor *socket, int error, bool is_prompt)
{
	int64_t start_ns = socket->connect_ns ? atomic_exchange(&socket->connect_ns, 0) : 0;
	if (!start_ns)
		return false;
	struct record record = { .kind = PROBE_CONNECTED,
				 .object = socket->object,
				 .start_ns = start_ns,
				 .end_ns = now_ns(),
				 .error = error };
	struct probe_socket state = describe(fd);
	/* So far the kernel has timed only the handshake. */
	if (!error && !is_prompt && state.min_rtt_ns >= 0 && state.retransmits == 0)
		record.end_ns = MIN(record.end_ns, start_ns + state.min_rtt_ns);
	socket->has_peer = !error;
	record_event(record, &state, sizeof state);
	return true;
}

bool socket_settle(int fd, struct descriptor *socket, int error)
{
	return record_outcome(fd, socket, error, false);
}

void socket_failed(int fd, struct descriptor *socket, int error)
{
	switch (error) {
	case ECONNRESET:
	case EPIPE:
		socket_settle(fd, socket, 0); /* Only what was connected can be reset. */
		break;
	case ECONNREFUSED:
	case ECONNABORTED:
	case ETIMEDOUT:
	case EHOSTUNREACH:
	case EHOSTDOWN:
	case ENETUNREACH:
	case ENETDOWN:
	case EACCES:
		if (socket_settle(fd, socket, error))
			return;
		break;
	default:
		return;
	}
	if (socket->has_peer && subjects() & PROBE_SOCKETS)
		record_event((struct record){ .kind = PROBE_BROKEN,
					      .object = socket->object,
					      .error = error },
			     NULL, 0);
}

static void settle_if_connected(int fd, struct descriptor *socket)
{
	if (socket->connect_ns && read_address(SYS_getpeername, fd).port)
		socket_settle(fd, socket, 0);
}

bool socket_maybe_shared(const struct descriptor *socket)
{
	return socket->copied || socket->children != children;
}

void socket_closing(int fd, struct descriptor *socket)
{
	bool maybe_shared = socket_maybe_shared(socket);
	settle_if_connected(fd, socket);
	if (socket->connect_ns && !maybe_shared) { /* Asking for the error clears it. */
		socket_failed(fd, socket, socket_option(fd, SO_ERROR));
		socket_settle(fd, socket, ECANCELED);
	}
	record_state(fd, socket,
		     (struct record){ .kind = PROBE_CLOSED,
				      .flags = maybe_shared ? RECORD_MAYBE_SHARED : 0 });
}

void sockets_record_open_ones(void)
{
	children++; /* Other threads and destructors may use them yet. */
	for (int fd = 0; fd < descriptor_limit(); fd++) {
		struct descriptor spare, *socket;
		if (descriptor_known_kind(fd) == DESCRIPTOR_TCP &&
		    (socket = descriptor_learn(fd, &spare))->kind == DESCRIPTOR_TCP)
			socket_closing(fd, socket);
	}
}

void socket_sent_datagram(int fd, struct descriptor *socket, const struct sockaddr *destination)
{
	if (socket->has_peer)
		return;
	struct probe_socket state = unknown_socket;
	if (destination) {
		bool is_six = destination->sa_family == AF_INET6;
		state.peer = convert_address(destination,
					     is_six ? offsetof(struct sockaddr_in6, sin6_scope_id)
						    : sizeof(struct sockaddr_in));
	} else {
		state.peer = read_address(SYS_getpeername, fd);
	}
	socket->has_peer = !destination || state.peer.port == QUIC_PORT;
	if (state.peer.port != QUIC_PORT)
		return;
	state.local = read_address(SYS_getsockname, fd);
	record_event((struct record){ .kind = PROBE_QUIC, .object = socket->object }, &state,
		     sizeof state);
}

/* Before the call, so that a program that is killed while it waits has left its reason. */
static void record_attempt(struct descriptor *socket, const char *address, size_t length)
{
	length = MIN(length, sizeof(struct sockaddr_in6));
	if (socket->connect_ns || !length || !is_readable(address) ||
	    !is_readable(address + length - 1))
		return;
	struct probe_socket state = unknown_socket;
	state.peer = convert_address(address, length);
	if (!state.peer.port) /* AF_UNSPEC disconnects. */
		socket->has_peer = false;
	if (!state.peer.port || socket->has_peer)
		return;
	record_event((struct record){ .kind = PROBE_CONNECTING, .object = socket->object }, &state,
		     sizeof state);
	socket->connect_ns = now_ns();
}

WRAPPER(int, connect, int fd, const void *address, socklen_t length)
{
	if (!(subjects() & PROBE_CONNECTS))
		return steer_connect(NEXT(connect), fd, address, length);
	struct descriptor spare, *socket = descriptor_learn(fd, &spare);
	if (socket->kind != DESCRIPTOR_TCP) {
		socket->has_peer = false;
		return steer_connect(NEXT(connect), fd, address, length);
	}
	bool is_first = !socket->connect_ns;
	record_attempt(socket, address, length);
	int result = steer_connect(NEXT(connect), fd, address, length);
	int error = result == 0 || errno == EISCONN ? 0 : errno;
	if (error != EINPROGRESS && error != EALREADY && error != EINTR)
		record_outcome(fd, socket, error, is_first);
	return result;
}

static int accepted(int fd)
{
	if (fd < 0 || !(subjects() & PROBE_SOCKETS))
		return fd;
	struct descriptor spare, *socket = descriptor_learn(fd, &spare);
	if (socket->kind == DESCRIPTOR_TCP)
		socket->has_peer =
			record_state(fd, socket, (struct record){ .kind = PROBE_ACCEPTED });
	return fd;
}

WRAPPER(int, accept, int fd, void *address, void *length)
{
	return accepted(NEXT(accept)(fd, address, length));
}

WRAPPER(int, accept4, int fd, void *address, void *length, int flags)
{
	return accepted(NEXT(accept4)(fd, address, length, flags));
}

static struct descriptor *find_known_connection(int fd, struct descriptor *spare)
{
	if (descriptor_known_kind(fd) != DESCRIPTOR_TCP || !subjects())
		return NULL;
	struct descriptor *socket = descriptor_find(fd, now_ns(), spare);
	return socket->kind == DESCRIPTOR_TCP ? socket : NULL;
}

/* This is how a program learns the outcome of a connect that did not block. */
WRAPPER(int, getsockopt, int fd, int level, int name, void *value, socklen_t *length)
{
	int result = NEXT(getsockopt)(fd, level, name, value, length), error;
	struct descriptor spare, *socket;
	if (result < 0 || level != SOL_SOCKET || name != SO_ERROR || *length != sizeof error ||
	    !(socket = find_known_connection(fd, &spare)))
		return result;
	memcpy(&error, value, sizeof error);
	if (error)
		socket_failed(fd, socket, error);
	else
		settle_if_connected(fd, socket);
	return result;
}

WRAPPER(int, shutdown, int fd, int how)
{
	struct descriptor spare, *socket = find_known_connection(fd, &spare);
	if (socket)
		settle_if_connected(fd, socket);
	int result = NEXT(shutdown)(fd, how);
	if (socket && result == 0 && how != SHUT_RD)
		record_state(fd, socket, (struct record){ .kind = PROBE_SHUTDOWN });
	return result;
}

WRAPPER(int, getaddrinfo, const char *name, const char *service, const struct addrinfo *hints,
	struct addrinfo **found)
{
	int64_t start_ns = now_ns();
	int result = steer_lookup(NEXT(getaddrinfo), name, service, hints, found);
	if (name && !(hints && hints->ai_flags & AI_NUMERICHOST) && subjects() & PROBE_CONNECTS)
		record_text((struct record){ .kind = PROBE_LOOKUP,
					     .start_ns = start_ns,
					     .error = result },
			    name);
	return result;
}
