/* Sends a mirrored case's connections to the origin: see base/steering.h. */
#include "capture/probe/library/steer.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/steering.h"
#include "capture/probe/library/probe.h"
#include "capture/probe/library/sockets.h"

/* For a host that is not looked up. Should a connection to it go unsteered, it stays on loopback.
 */
#define STAND_IN_ADDRESS "127.78.66.1"

static struct steering *_Atomic mapped;

/* NULL unless the case is mirrored. */
static struct steering *find_steering(void)
{
	const char *path = mapped ? NULL : secure_getenv(STEERING_VARIABLE);
	int saved = errno;
	if (path)
		mapped = steering_map(path) ?: mapped;
	errno = saved;
	return mapped;
}

/* Before the program can clear its environment. */
__attribute__((constructor)) static void start_steering(void)
{
	find_steering();
}

static uint16_t own_port(int fd)
{
	struct sockaddr_in6 own = { 0 };
	kernel(getsockname, fd, &own, &(socklen_t){ sizeof own });
	return steering_address_of(&own, sizeof own).port;
}

static void aim_at_origin(int fd, struct sockaddr_storage *target, uint16_t port)
{
	struct sockaddr_in four = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 six = { AF_INET6, htons(port),
				    .sin6_addr = steering_address_of(&four, sizeof four).ip };
	if (target->ss_family == AF_INET) {
		memcpy(target, &four, sizeof four);
		return;
	}
	kernel(setsockopt, fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	memcpy(target, &six, sizeof six);
}

int steer_connect(connect_fn *real, int fd, const void *address, socklen_t length)
{
	struct steering *steering = find_steering();
	struct sockaddr_storage target = { 0 };
	if (!steering || !length || length > sizeof target || !is_readable(address) ||
	    !is_readable((const char *)address + length - 1))
		return real(fd, address, length);
	struct steering_address meant = steering_address_of(address, length);
	if (!meant.port || socket_option(fd, SO_TYPE) != SOCK_STREAM)
		return real(fd, address, length);
	int saved = errno;
	bool is_case = steering_is_case(steering, &meant);
	memcpy(&target, address, length);
	if (!is_case)
		aim_at_origin(fd, &target, steering->origin_port);
	errno = saved;
	int result = real(fd, &target, STEERED_ADDRESS_BYTES);
	/* The origin looks when the first byte comes, so this is early enough. */
	if (!is_case && (result == 0 || errno == EINPROGRESS || errno == EINTR))
		steering->destinations[own_port(fd)] = meant;
	return result;
}

WRAPPER(int, listen, int fd, int backlog)
{
	int result = NEXT(listen)(fd, backlog);
	struct steering *steering = find_steering();
	if (result == 0 && steering)
		steering->case_listens[own_port(fd)] = true;
	return result;
}

static bool needs_no_server(const char *name, const struct addrinfo *hints)
{
	struct in6_addr address;
	struct utsname machine = { 0 };
	kernel(uname, &machine);
	return !name || !*name || (hints && hints->ai_flags & (AI_NUMERICHOST | AI_PASSIVE)) ||
	       strchr(name, ':') || inet_pton(AF_INET, name, &address) == 1 ||
	       !strcasecmp(name, "localhost") || !strcasecmp(name, machine.nodename);
}

int steer_lookup(lookup_fn *real, const char *name, const char *service,
		 const struct addrinfo *hints, struct addrinfo **found)
{
	const struct steering *steering = find_steering();
	if (!steering || needs_no_server(name, hints))
		return real(name, service, hints, found);
	if (!steering->offline && real(name, service, hints, found) == 0)
		return 0;
	struct addrinfo numeric = hints ? *hints : (struct addrinfo){ 0 };
	numeric.ai_flags = (numeric.ai_flags & ~AI_ADDRCONFIG) | AI_NUMERICHOST | AI_V4MAPPED;
	return real(STAND_IN_ADDRESS, service, &numeric, found);
}

/* Some clients heed no variable: HDF5's ros3 reads libcurl's list, and many scripts name certifi's.
 */
const char *steer_bundle(const char *path, const char *mode)
{
	static const char *const endings[] = { "/certs/ca-certificates.crt", "/certs/ca-bundle.crt",
					       "/certifi/cacert.pem", "/ssl/cacert.pem" };
	if (!mapped || !is_readable(path) || strpbrk(mode, "wa+"))
		return path;
	size_t length = strlen(path);
	for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
		if (length >= strlen(endings[i]) &&
		    !strcmp(path + length - strlen(endings[i]), endings[i]))
			return secure_getenv("REQUESTS_CA_BUNDLE") ?: path;
	return path;
}
