/* The connections of one origin: each reads a request, waits, answers at its pace, and repeats. */
#pragma once

#include <event2/event.h>
#include <openssl/ssl.h>
#include <sys/queue.h>

#include "origin/faults.h"
#include "origin/folder.h"
#include "origin/link.h"
#include "origin/mirror/source.h"

/* What is served, and how. */
struct origin {
	struct folder folder;
	struct mirror_source *mirror; /* In place of the folder, or NULL. */
	SSL_CTX *tls;		      /* NULL for plain HTTP; a mirror speaks both. */
	int64_t latency_ns, connect_ns;
	int64_t round_trip_ns; /* For a mirror's TLS handshakes and slow start; 0 for neither. */
	struct link link;      /* Shared by all. */
	struct link connection_link; /* Each connection gets a copy. */
	struct faults faults;
	int access_log_fd; /* -1 for none. */
};

struct connections {
	struct origin *origin;
	struct event_base *events;
	void (*on_closed)(void *user);
	void *user;
	LIST_HEAD(, connection) open;
	int64_t open_count, opened_count;
};

void connections_add(struct connections *all, int fd); /* Takes over the socket. */
void connections_close_all(struct connections *all);
