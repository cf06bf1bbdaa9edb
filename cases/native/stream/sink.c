#include "cases/native/stream/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/array/region.h"

#define TCP_PREFIX "tcp://"
#define PIPE_BYTES (1 << 20) /* The most that anyone may ask for; 64 KiB halves the rate. */

static int connect_to(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) < 0)
		close_descriptor(&fd);
	return fd;
}

static int open_socket(struct sink *sink, struct error *err)
{
	scoped_free char *copy = xstrdup(sink->name + strlen(TCP_PREFIX));
	char *host = copy, *colon = strrchr(copy, ':');
	struct addrinfo *addresses, wanted = { .ai_socktype = SOCK_STREAM };
	int64_t port;
	if (!colon || !parse_integer(colon + 1, &port) || port < 1 || port > UINT16_MAX)
		return error_input(err, "%s needs a port from 1 to 65535, as tcp://HOST:PORT",
				   sink->name);
	*colon = '\0';
	if (*host == '[' && text_ends_with(host, "]")) {
		colon[-1] = '\0';
		host++;
	}
	int code = getaddrinfo(host, colon + 1, &wanted, &addresses);
	if (code)
		return error_input(err, "cannot find %s: %s", sink->name, gai_strerror(code));
	for (const struct addrinfo *next = addresses; next && sink->fd < 0; next = next->ai_next)
		sink->fd = connect_to(next);
	if (sink->fd < 0)
		error_format(err, EXIT_CANNOT, "cannot connect to %s: %m; start the consumer first",
			     sink->name);
	freeaddrinfo(addresses);
	if (sink->fd < 0)
		return -1;
	sink->is_socket = true;
	setsockopt(sink->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return 0;
}

int sink_open(struct sink *sink, const char *name, struct error *err)
{
	*sink = (struct sink){ name, -1 };
	signal(SIGPIPE, SIG_IGN);
	if (text_equal(name, "null"))
		return 0;
	if (text_starts_with(name, TCP_PREFIX))
		return open_socket(sink, err);
	if (!text_equal(name, "-"))
		return error_input(err, "--stream takes null, - or tcp://HOST:PORT, not '%s'",
				   name);
	if (isatty(STDOUT_FILENO))
		return error_input(
			err,
			"binary frames cannot be written to a terminal; pipe them to another program");
	if ((sink->fd = dup(STDOUT_FILENO)) < 0)
		return error_system(err, "cannot use standard output: %m");
	fcntl(sink->fd, F_SETPIPE_SZ, PIPE_BYTES);
	return 0;
}

int sink_send(struct sink *sink, struct bytes items, size_t item_bytes)
{
	if (sink->fd >= 0)
		return write_all(sink->fd, items.data, items.length);
	sink->sum += items_sum(items.data, items.length, item_bytes);
	return 0;
}

/* Otherwise a consumer that left during the last few megabytes would go unnoticed. */
int sink_drain(struct sink *sink)
{
	struct pollfd trouble = { sink->fd };
	int unacknowledged;
	while (sink->is_socket && ioctl(sink->fd, SIOCOUTQ, &unacknowledged) == 0 && unacknowledged)
		if (poll(&trouble, 1, 1) > 0) {
			errno = ECONNRESET;
			return -1;
		}
	return 0;
}

void sink_close(struct sink *sink)
{
	close_descriptor(&sink->fd);
}
