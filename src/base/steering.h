/*
 * The file through which a case's connections are sent to a mirror's origin, and accounted for.
 *
 * The origin makes it. The preloaded probe redirects connections, and leaves here where each was
 * meant to go. The guard counts those that went elsewhere. And for clients that the probe cannot
 * see, the origin appends notes of what they asked. The case can write to all of it.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define STEERING_VARIABLE "NETBENCH_STEERING" /* The file's path. */
#define STEERING_PORTS 65536
/* The probe gives connect this odd length, by which the kernel lets it pass the guard. */
#define STEERED_ADDRESS_BYTES 127
/* Of the origin's answer to a CONNECT, which is our doing and no request of the case's. */
#define STEERING_TUNNEL_TYPE "application/x-netbench-tunnel"

struct steering_address {
	struct in6_addr ip; /* An IPv4 address is mapped, as ::ffff:a.b.c.d. */
	uint16_t port;	    /* In host order; 0 for none. */
};

struct steering {
	uint16_t origin_port; /* On 127.0.0.1. */
	uint8_t offline;
	uint8_t case_listens[STEERING_PORTS];
	struct steering_address destinations[STEERING_PORTS]; /* By the client's port. */

	uint8_t is_watched; /* The guard hears of every other connection. */
	uint32_t strays;    /* How many of those were to a server outside the case. */
	struct steering_address first_stray;
	char first_stray_program[16];

	_Atomic uint32_t unseen_clients; /* Connections on which more notes may come. */
	uint8_t lacks_notes;
};

enum steering_note_kind { NOTE_OPENED, NOTE_REQUEST, NOTE_RESPONSE, NOTE_CLOSED };

struct steering_note { /* Followed by the head of the request or response. */
	int64_t kind, connection, client_port;
	int64_t start_ns, end_ns;
	int64_t head_bytes, body_bytes;
};

/* These take no lock and allocate nothing, so the probe and the guard may call them. */
struct steering *steering_map(const char *path); /* NULL, with errno set, if it cannot. */
void steering_unmap(struct steering **steering); /* Accepts NULL, and leaves it. */
#define scoped_steering __attribute__((cleanup(steering_unmap)))
/* Its port is 0 unless it is a whole IPv4 or IPv6 address. */
struct steering_address steering_address_of(const void *socket_address, size_t length);
void steering_format_host(const struct steering_address *address, char text[INET6_ADDRSTRLEN]);
bool steering_is_origin(const struct steering *steering, const struct steering_address *address);
bool steering_is_case(const struct steering *steering, const struct steering_address *address);
