#include "run/strays.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define DNS_PORT 53
#define LOW_HALF (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0)

/* Linux 5.7's. Before 5.5 a held call could not be let go on, so older kernels must refuse. */
#define RECENT_KERNEL_FLAGS (SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH)

static int install_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args[2]) + LOW_HALF),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, STEERED_ADDRESS_BYTES, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_LENGTH(rules), rules };
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	/* Without SPEC_ALLOW, some kernels slow down all of a filtered process's computing. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
				    RECENT_KERNEL_FLAGS,
			    &program);
}

struct strays strays_watch(char *const *environment)
{
	struct strays strays = { .fd = -1 };
	for (; *environment && !strays.steering; environment++)
		if (text_starts_with(*environment, STEERING_VARIABLE "="))
			strays.steering = steering_map(*environment + sizeof STEERING_VARIABLE);
	if (strays.steering && (strays.fd = install_filter()) >= 0)
		strays.steering->is_watched = true;
	return strays;
}

/* Resolvers connect UDP sockets to every address that they find, only to learn the route. */
static bool is_tcp(const struct seccomp_notif *call)
{
	char path[64], protocol[32] = "";
	snprintf(path, sizeof path, "/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
	getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
	return strstr(protocol, "TCP");
}

static void note_stray(struct steering *steering, uint32_t pid, struct steering_address address)
{
	char path[64], *name = steering->first_stray_program;
	if (steering->strays++)
		return;
	steering->first_stray = address;
	snprintf(path, sizeof path, "/proc/%u/comm", pid);
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = read(fd, name, sizeof steering->first_stray_program);
	name[got > 0 ? got - 1 : 0] = '\0'; /* In place of the newline. */
}

static bool may_connect(struct steering *steering, const struct seccomp_notif *call)
{
	struct sockaddr_in6 given;
	struct iovec here = { &given, (socklen_t)call->data.args[2] };
	here.iov_len = here.iov_len < sizeof given ? here.iov_len : sizeof given;
	struct iovec there = { (void *)(uintptr_t)call->data.args[1], here.iov_len };
	if (process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, 0) < 0) {
		if (errno == EPERM)
			steering->is_watched = false;
		return true;
	}
	struct steering_address address = steering_address_of(&given, here.iov_len);
	if (!address.port || steering_is_origin(steering, &address) ||
	    (address.port == DNS_PORT && !steering->offline) ||
	    steering_is_case(steering, &address) || !is_tcp(call))
		return true;
	note_stray(steering, call->pid, address);
	return !steering->offline;
}

void strays_answer(const struct strays *strays)
{
	struct seccomp_notif call = { 0 };
	if (ioctl(strays->fd, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return;
	struct seccomp_notif_resp answer = { .id = call.id };
	if (may_connect(strays->steering, &call))
		answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else
		answer.error = -ENETUNREACH;
	ioctl(strays->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
