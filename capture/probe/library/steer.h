/* These make the real call: as it is, unless the case is mirrored. */
#pragma once

#include <netdb.h>

typedef int connect_fn(int fd, const void *address, socklen_t length);
int steer_connect(connect_fn *real, int fd, const void *address, socklen_t length);

typedef int lookup_fn(const char *name, const char *service, const struct addrinfo *hints,
		      struct addrinfo **found);
int steer_lookup(lookup_fn *real, const char *name, const char *service,
		 const struct addrinfo *hints, struct addrinfo **found);
