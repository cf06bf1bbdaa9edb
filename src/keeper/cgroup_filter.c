/* Uses only those of libbpf's functions that every version from 0.5 on has. */
#include "keeper/cgroup_filter.h"

#include <errno.h>

#ifdef HAVE_BPF

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "keeper/flow_settings.h"

static const _Alignas(8) unsigned char object_bytes[] = {
#include "src/keeper/flows.bpf.inc"
};

static void close_object(struct bpf_object **object)
{
	int saved = errno;
	bpf_object__close(*object);
	errno = saved;
}

/* Attached in this way, a program stays until its cgroup is removed. */
static int attach_to_cgroup(const struct bpf_object *object, int cgroup_fd)
{
	struct bpf_program *program;
	bpf_object__for_each_program(program, object)
		if (bpf_program__get_type(program) != BPF_PROG_TYPE_SOCKET_FILTER &&
		    bpf_prog_attach(bpf_program__fd(program), cgroup_fd,
				    bpf_program__get_expected_attach_type(program),
				    BPF_F_ALLOW_MULTI) < 0)
			return -1;
	return 0;
}

static int set_constants(const struct bpf_object *object, const struct flow_settings *settings)
{
	struct bpf_map *map;
	bpf_object__for_each_map(map, object)
		if (text_ends_with(bpf_map__name(map), ".rodata"))
			return bpf_map__set_initial_value(map, settings, sizeof *settings);
	errno = ENOENT;
	return -1;
}

int cgroup_filter_attach(int packet_fd, int cgroup_fd, unsigned snap_bytes, bool any_namespace)
{
	struct flow_settings settings = { .snap_bytes = snap_bytes };
	socklen_t cookie_bytes = sizeof settings.netns_cookie;
	if (!any_namespace && getsockopt(packet_fd, SOL_SOCKET, SO_NETNS_COOKIE,
					 &settings.netns_cookie, &cookie_bytes) < 0)
		return -1;

	libbpf_set_print(NULL);
	__attribute__((cleanup(close_object))) struct bpf_object *object =
		bpf_object__open_mem(object_bytes, sizeof object_bytes, NULL);
	if (libbpf_get_error(object))
		object = NULL;
	if (!object || set_constants(object, &settings) < 0 || bpf_object__load(object) < 0 ||
	    attach_to_cgroup(object, cgroup_fd) < 0)
		return -1;

	int filter_fd = bpf_program__fd(bpf_object__find_program_by_name(object, "pick"));
	int locked = 1;
	if (setsockopt(packet_fd, SOL_SOCKET, SO_ATTACH_BPF, &filter_fd, sizeof filter_fd) < 0 ||
	    setsockopt(packet_fd, SOL_SOCKET, SO_LOCK_FILTER, &locked, sizeof locked) < 0)
		return -1;
	return fcntl(bpf_object__find_map_fd_by_name(object, "this_run"), F_DUPFD_CLOEXEC, 0);
}

bool cgroup_filter_is_refused(void)
{
	static const struct bpf_insn allow[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr request;
	memset(&request, 0, sizeof request);
	request.prog_type = BPF_PROG_TYPE_CGROUP_SOCK;
	request.insns = (uintptr_t)allow;
	request.insn_cnt = ARRAY_LENGTH(allow);
	request.license = (uintptr_t) "";
	scoped_fd int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
	return fd < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS || errno == EINVAL);
}

#else

int cgroup_filter_attach(int packet_fd, int cgroup_fd, unsigned snap_bytes, bool any_namespace)
{
	(void)packet_fd, (void)cgroup_fd, (void)snap_bytes, (void)any_namespace;
	errno = ENOSYS;
	return -1;
}

bool cgroup_filter_is_refused(void)
{
	return true;
}

#endif
