/* What changes for a case that is mirrored. For any other, these leave the call as it is. */
#pragma once

#include <netdb.h>

typedef int connect_fn(int fd, const void *address, socklen_t length);
int steer_connect(connect_fn *real, int fd, const void *address, socklen_t length);

typedef int lookup_fn(const char *name, const char *service, const struct addrinfo *hints,
		      struct addrinfo **found);
int steer_lookup(lookup_fn *real, const char *name, const char *service,
		 const struct addrinfo *hints, struct addrinfo **found);

/* The path to open: for a list of the public authorities, one that has the origin's too. */
const char *steer_bundle(const char *path, const char *mode);
