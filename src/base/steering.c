/* Also built into the probe, where no call may be a cancellation point: hence syscall. */
#include "base/steering.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct steering *steering_map(const char *path)
{
	long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC), address = -1;
	if (fd < 0)
		return NULL;
	if (lseek((int)fd, 0, SEEK_END) >= (off_t)sizeof(struct steering))
		address = syscall(SYS_mmap, NULL, sizeof(struct steering), PROT_READ | PROT_WRITE,
				  MAP_SHARED, fd, 0L);
	syscall(SYS_close, fd);
	return address == -1 ? NULL : (struct steering *)address;
}

void steering_unmap(struct steering **steering)
{
	if (*steering)
		munmap(*steering, sizeof **steering);
	*steering = NULL;
}

struct steering_address steering_address_of(const void *socket_address, size_t length)
{
	struct steering_address address = { 0 };
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} copy = { .six = { 0 } };
	memcpy(&copy, socket_address, length < sizeof copy ? length : sizeof copy);
	if (copy.four.sin_family == AF_INET && length >= sizeof copy.four) {
		address.ip.s6_addr16[5] = 0xffff;
		address.ip.s6_addr32[3] = copy.four.sin_addr.s_addr;
		address.port = ntohs(copy.four.sin_port);
	} else if (copy.six.sin6_family == AF_INET6 &&
		   length >= sizeof copy.six - sizeof copy.six.sin6_scope_id) {
		address.ip = copy.six.sin6_addr;
		address.port = ntohs(copy.six.sin6_port);
	}
	return address;
}

void steering_format_host(const struct steering_address *address, char text[INET6_ADDRSTRLEN])
{
	bool is_four = IN6_IS_ADDR_V4MAPPED(&address->ip);
	inet_ntop(is_four ? AF_INET : AF_INET6, address->ip.s6_addr + (is_four ? 12 : 0), text,
		  INET6_ADDRSTRLEN);
}

bool steering_is_origin(const struct steering *steering, const struct steering_address *address)
{
	return address->port == steering->origin_port && IN6_IS_ADDR_V4MAPPED(&address->ip) &&
	       address->ip.s6_addr32[3] == htonl(INADDR_LOOPBACK);
}

/* An address is this machine's if a socket can be bound to it. */
bool steering_is_case(const struct steering *steering, const struct steering_address *address)
{
	if (!steering->case_listens[address->port])
		return false;
	bool is_four = IN6_IS_ADDR_V4MAPPED(&address->ip);
	struct sockaddr_in four = { AF_INET, .sin_addr = { address->ip.s6_addr32[3] } };
	struct sockaddr_in6 six = { AF_INET6, .sin6_addr = address->ip };
	long fd = syscall(SYS_socket, is_four ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool is_local = syscall(SYS_bind, fd, is_four ? (void *)&four : (void *)&six,
				is_four ? sizeof four : sizeof six) == 0;
	syscall(SYS_close, fd);
	return is_local;
}
