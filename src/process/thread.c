#include "process/thread.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"

/* Leaves most of the usual 1,024 descriptors to the rest of netbench. */
#define HIGHEST_KEPT_FD 500
#define LINE_BYTES 1024
#define SYSCALL_ARGUMENTS 6

enum stat_field { /* By their numbers in proc(5). */
		  STAT_MINOR_FAULTS = 10,
		  STAT_MAJOR_FAULTS = 12,
		  STAT_USER_TIME = 14,
		  STAT_SYSTEM_TIME,
		  STAT_THREADS = 20,
		  STAT_RSS = 24,
		  STAT_CODE_START = 26,
		  STAT_CODE_END,
		  STAT_STACK_START,
		  STAT_FIELDS,
};

static bool read_line(const struct thread *thread, const char *name, int *kept_fd,
		      char line[LINE_BYTES])
{
	scoped_fd int fd = -1;
	if (*kept_fd < 0) {
		snprintf(line, LINE_BYTES, "/proc/%d/task/%d/%s", thread->pid, thread->tid, name);
		fd = open(line, O_RDONLY | O_CLOEXEC);
	}
	if (fd >= 0 && fd <= HIGHEST_KEPT_FD) {
		*kept_fd = fd;
		fd = -1;
	}
	ssize_t got = pread(fd < 0 ? *kept_fd : fd, line, LINE_BYTES - 1, 0);
	line[got < 0 ? 0 : got] = '\0';
	return got > 0;
}

void thread_open(struct thread *thread, pid_t pid, pid_t tid)
{
	*thread = (struct thread){ pid, tid, .schedstat_fd = -1, .stat_fd = -1, .state = 'R' };
}

void thread_close(struct thread *thread)
{
	close_descriptor(&thread->schedstat_fd);
	close_descriptor(&thread->stat_fd);
}

static bool read_stat(struct thread *thread)
{
	char line[LINE_BYTES];
	char *at = read_line(thread, "stat", &thread->stat_fd, line) ? strrchr(line, ')') : NULL;
	if (!at || strlen(at) < strlen(") R"))
		return false;
	thread->state = at[2];
	at += strlen(") R");
	int64_t fields[STAT_FIELDS];
	for (int i = 4; i < STAT_FIELDS; i++)
		fields[i] = strtoll(at, &at, 10);
	if (!fields[STAT_RSS]) /* It has let go of its memory, on its way out. */
		return false;
	thread->user_ticks = fields[STAT_USER_TIME];
	thread->system_ticks = fields[STAT_SYSTEM_TIME];
	thread->faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS];
	thread->thread_count = fields[STAT_THREADS];
	thread->rss_bytes = fields[STAT_RSS] * getpagesize();
	thread->program = hash_bytes(&fields[STAT_CODE_START], 3 * sizeof *fields, 0);
	return true;
}

bool thread_look(struct thread *thread)
{
	/* Nanoseconds on a core, nanoseconds waiting for one, and turns on one. */
	char line[LINE_BYTES], *at = line;
	read_line(thread, "schedstat", &thread->schedstat_fd, line);
	int64_t run_ns = strtoll(at, &at, 10);
	int64_t core_wait_ns = strtoll(at, &at, 10);
	int64_t turns = strtoll(at, &at, 10);
	/* The time of a thread that stays on its core is brought up to date only now and then. */
	thread->may_have_run = !turns || turns != thread->turns || run_ns != thread->run_ns ||
			       thread->state == 'R';
	thread->run_ns = run_ns;
	thread->core_wait_ns = core_wait_ns;
	thread->turns = turns;
	return !thread->may_have_run || read_stat(thread);
}

static enum wait_kind kind_of_call(long number, uint64_t first_argument)
{
	switch (number) {
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return WAIT_SLEEP;
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6: /* Of no descriptors: how Python slept until 3.10. */
		return first_argument ? WAIT_OTHER : WAIT_SLEEP;
	case SYS_wait4:
	case SYS_waitid:
		return WAIT_CHILD;
	case SYS_futex:
		return WAIT_LOCK;
	default:
		return WAIT_OTHER;
	}
}

/* Unlike a write, such a call has done nothing yet, and is simply made again after a stop. */
static bool waits_for_input(long number, const uint64_t arguments[SYSCALL_ARGUMENTS])
{
	switch (number) {
#ifdef __x86_64__
	case SYS_poll:
	case SYS_select:
	case SYS_epoll_wait: /* These two need registers_restart_call. */
	case SYS_epoll_pwait:
#endif
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_read:
	case SYS_readv:
	case SYS_connect:
		return true;
	case SYS_recvfrom:
		return !(arguments[3] & MSG_WAITALL);
	case SYS_recvmsg:
		return !(arguments[2] & MSG_WAITALL);
	default:
		return false;
	}
}

/* "running", or "NUMBER ARGUMENT... SP PC"; outside a system call, "-1 SP PC". */
struct thread_wait thread_wait(const struct thread *thread)
{
	char line[LINE_BYTES], *at = line;
	scoped_fd int fd = -1;
	if (!read_line(thread, "syscall", &fd, line))
		return (struct thread_wait){ WAIT_OTHER };
	if (text_starts_with(line, "running"))
		return (struct thread_wait){ WAIT_NONE };
	long number = strtol(at, &at, 10);
	uint64_t arguments[SYSCALL_ARGUMENTS] = { 0 };
	for (int i = 0; number >= 0 && i < SYSCALL_ARGUMENTS; i++)
		arguments[i] = strtoull(at, &at, 16);
	struct thread_wait wait = { kind_of_call(number, arguments[0]) };
	wait.lock_address = wait.kind == WAIT_LOCK ? arguments[0] : 0;
	wait.stack_pointer = strtoull(at, &at, 16);
	wait.survives_stop = wait.kind != WAIT_OTHER || waits_for_input(number, arguments);
	return wait;
}
