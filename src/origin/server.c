#include "origin/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/files.h"
#include "base/text.h"

#define MOST_CONNECTIONS 4096
#define SPARE_DESCRIPTORS 32

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse_endpoint(const char *address, int port, union endpoint *endpoint)
{
	endpoint->v4 = (struct sockaddr_in){ AF_INET, htons((uint16_t)port) };
	if (inet_pton(AF_INET, text_equal(address, "localhost") ? "127.0.0.1" : address,
		      &endpoint->v4.sin_addr))
		return true;
	endpoint->v6 = (struct sockaddr_in6){ AF_INET6, htons((uint16_t)port) };
	return inet_pton(AF_INET6, address, &endpoint->v6.sin6_addr);
}

static void note_endpoint(struct server *server, union endpoint *endpoint)
{
	bool is_v4 = endpoint->any.sa_family == AF_INET;
	if (is_v4 && endpoint->v4.sin_addr.s_addr == INADDR_ANY)
		endpoint->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (!is_v4 && IN6_IS_ADDR_UNSPECIFIED(&endpoint->v6.sin6_addr))
		endpoint->v6.sin6_addr = in6addr_loopback;
	inet_ntop(endpoint->any.sa_family,
		  is_v4 ? (void *)&endpoint->v4.sin_addr : (void *)&endpoint->v6.sin6_addr,
		  server->address, sizeof server->address);
	server->port = ntohs(is_v4 ? endpoint->v4.sin_port : endpoint->v6.sin6_port);
}

static int start_listening(struct server *server, const char *address, int port, struct error *err)
{
	union endpoint endpoint = { 0 };
	socklen_t length = sizeof endpoint;
	int on = 1;
	if (!parse_endpoint(address, port, &endpoint))
		return error_input(err, "--bind takes an address such as 0.0.0.0 or ::1, not '%s'",
				   address);
	int fd = server->fd =
		socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Accepted sockets inherit TCP_NODELAY. */
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
	    bind(fd, &endpoint.any, length) < 0 || listen(fd, MOST_CONNECTIONS) < 0 ||
	    getsockname(fd, &endpoint.any, &length) < 0)
		return error_system(err, "cannot listen on %s port %d: %m; %s", address, port,
				    errno == EADDRINUSE || errno == EACCES
					    ? "choose another with --port, or any with --port 0"
					    : "give --bind an address of this machine");
	note_endpoint(server, &endpoint);
	return 0;
}

/* Each connection needs a socket and a file. */
static int64_t make_room_for_connections(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return MOST_CONNECTIONS;
	struct rlimit raised = { limit.rlim_max, limit.rlim_max };
	if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
		limit = raised;
	int64_t descriptors = (int64_t)MIN(limit.rlim_cur, INT_MAX);
	return MAX(1, MIN((descriptors - SPARE_DESCRIPTORS) / 2, MOST_CONNECTIONS));
}

/* When full, it leaves new clients in the kernel's queue until a connection closes. */
static void on_acceptable(evutil_socket_t listener, short what, void *user)
{
	struct server *server = user;
	(void)what;
	while (server->connections.open_count < server->most_connections) {
		int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0)
			connections_add(&server->connections, fd);
		else if ((errno == EMFILE || errno == ENFILE) && server->connections.open_count)
			break;
		else
			return;
	}
	event_del(server->acceptable);
}

static void on_closed(void *user)
{
	event_add(((struct server *)user)->acceptable, NULL);
}

static void on_stop(evutil_socket_t signal_number, short what, void *events)
{
	(void)signal_number, (void)what;
	event_base_loopbreak(events);
}

/* By default libevent's timers follow a coarse clock, and are up to 4 ms out. */
static struct event_base *new_precise_loop(void)
{
	struct event_config *config = event_config_new();
	if (!config)
		return NULL;
	event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NOLOCK |
					      EVENT_BASE_FLAG_NO_CACHE_TIME |
					      EVENT_BASE_FLAG_IGNORE_ENV);
	struct event_base *events = event_base_new_with_config(config);
	event_config_free(config);
	return events;
}

static bool start_events(struct server *server)
{
	static const int stop_signals[ARRAY_LENGTH(server->stops)] = { SIGTERM, SIGINT };
	struct event_base *events = server->connections.events = new_precise_loop();
	sigset_t stopping;
	if (!events)
		return false;
	sigemptyset(&stopping);
	for (size_t i = 0; i < ARRAY_LENGTH(stop_signals); i++) {
		server->stops[i] = evsignal_new(events, stop_signals[i], on_stop, events);
		if (!server->stops[i] || event_add(server->stops[i], NULL) < 0)
			return false;
		sigaddset(&stopping, stop_signals[i]);
	}
	sigprocmask(SIG_UNBLOCK, &stopping, NULL); /* A parent's mask survives exec. */
	signal(SIGPIPE, SIG_IGN);
	server->acceptable =
		event_new(events, server->fd, EV_READ | EV_PERSIST, on_acceptable, server);
	return server->acceptable && event_add(server->acceptable, NULL) == 0;
}

int server_open(struct server *server, struct origin *origin, const char *address, int port,
		struct error *err)
{
	*server = (struct server){
		.fd = -1,
		.most_connections = make_room_for_connections(),
		.connections = { .origin = origin, .on_closed = on_closed, .user = server },
	};
	if (start_listening(server, address, port, err) < 0)
		return -1;
	return start_events(server) ? 0 : error_system(err, "cannot start the event loop: %m");
}

int server_run(struct server *server, struct error *err)
{
	if (event_base_dispatch(server->connections.events) < 0)
		return error_system(err, "the event loop failed: %m");
	return 0;
}

void server_close(struct server *server)
{
	connections_close_all(&server->connections);
	for (size_t i = 0; i < ARRAY_LENGTH(server->stops); i++)
		if (server->stops[i])
			event_free(server->stops[i]);
	if (server->acceptable)
		event_free(server->acceptable);
	if (server->connections.events)
		event_base_free(server->connections.events);
	close_descriptor(&server->fd);
}
