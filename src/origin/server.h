/* The listening socket and the event loop. */
#pragma once

#include <netinet/in.h>

#include "origin/connection.h"

struct server {
	int fd;
	char address[INET6_ADDRSTRLEN]; /* Where a client on this machine reaches it. */
	int port;
	int64_t most_connections;
	struct event *acceptable, *stops[2];
	struct connections connections;
};

/*
 * Listens on a numeric address, or localhost; port 0 is any. From here on, SIGTERM and SIGINT end
 * server_run and not the process. The server must not move, and must be closed even if this fails.
 */
int server_open(struct server *server, struct origin *origin, const char *address, int port,
		struct error *err);
int server_run(struct server *server, struct error *err);
void server_close(struct server *server);
