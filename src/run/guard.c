/* The guard is forked from a program with threads, so it must not allocate or take a lock. */
#include "run/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "process/procfs.h"
#include "run/strays.h"

#define SOCKET_FD 3 /* In the guard, after the command's own three. */
#define LAUNCH_STACK_BYTES 65536
#define RSS_DOUBT_KIB 2048 /* The kernel's counts of resident pages are about this exact. */
#define BLOCK_BYTES 512
#define SWEEP_EVERY_MS 20
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127

struct launch {
	const struct guard_order *order;
	struct guard_report report;
};

static void send_report(const struct guard_report *report)
{
	send(SOCKET_FD, report, sizeof *report, MSG_NOSIGNAL);
}

/* Runs in the guard's memory, while the guard sleeps, until exec. */
static int launch_command(void *user)
{
	struct launch *launch = user;
	sigset_t none;
	char go;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	launch->report.command_pid = getpid();
	send_report(&launch->report);
	if (recv(SOCKET_FD, &go, 1, 0) != 1)
		return EXIT_NOT_RUNNABLE;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	launch->report.exec_ns = clock_now_ns();
	execve(launch->order->program, launch->order->arguments, launch->order->environment);
	launch->report.exec_errno = errno;
	return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

/* Leaves the command's three descriptors and the socket: not the capture, nor anyone's lock. */
static bool arrange_descriptors(const struct guard_order *order, int socket_fd)
{
	int sources[] = { open("/dev/null", O_RDONLY), order->stdout_fd, order->stderr_fd,
			  socket_fd };
	for (int fd = 0; fd <= SOCKET_FD; fd++)
		sources[fd] = fcntl(sources[fd], F_DUPFD, SOCKET_FD + 1);
	for (int fd = 0; fd <= SOCKET_FD; fd++)
		if (dup3(sources[fd], fd, fd == SOCKET_FD ? O_CLOEXEC : 0) < 0)
			return false;
	closefrom(SOCKET_FD + 1);
	return true;
}

/*
 * The command could stop on a terminal, or send it escape codes. setsid would also part them, but
 * with autogroup scheduling a new session escapes the nice value that netbench was given.
 */
static void leave_terminal(void)
{
	scoped_fd int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK);
	if (fd >= 0)
		ioctl(fd, TIOCNOTTY);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct io_counts {
	int64_t rchar, wchar;
	int64_t own_bytes; /* What this very reading adds to the next one's rchar. */
};

static struct io_counts read_io_counts(int io_fd)
{
	char text[512];
	ssize_t got = pread(io_fd, text, sizeof text - 1, 0);
	text[got < 0 ? 0 : got] = '\0';
	return (struct io_counts){ procfs_number(text, "rchar:"), procfs_number(text, "wchar:"),
				   got };
}

/* Reaping adds a child's counts to our own. */
static void add_reaped_io(struct guard_report *report, struct io_counts before, int io_fd)
{
	struct io_counts after = read_io_counts(io_fd);
	bool known = before.rchar >= 0 && after.rchar >= 0 && report->rchar >= 0;
	report->rchar = known ? report->rchar + after.rchar - before.rchar - before.own_bytes : -1;
	report->wchar = known ? report->wchar + after.wchar - before.wchar : -1;
}

static void reap(struct guard_report *report, int io_fd)
{
	struct io_counts before = read_io_counts(io_fd);
	int status;
	pid_t pid;
	bool reaped = false;
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		reaped = true;
		if (pid == report->command_pid && !report->exit_ns) {
			report->exit_ns = clock_now_ns();
			report->wait_status = status;
		}
	}
	if (!reaped)
		return;
	struct rusage own, children;
	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	report->tree_is_gone = pid < 0;
	report->user_s = seconds_of(children.ru_utime);
	report->system_s = seconds_of(children.ru_stime);
	report->disk_bytes = (int64_t)children.ru_inblock * BLOCK_BYTES;
	add_reaped_io(report, before, io_fd);
	if (children.ru_maxrss > own.ru_maxrss + RSS_DOUBT_KIB)
		report->largest_rss_bytes = (int64_t)children.ru_maxrss * 1024;
	send_report(report);
}

/* A child's id cannot pass to a stranger, as only we reap it. Its own children come to us next. */
static void kill_child(void *user, pid_t pid)
{
	(void)user;
	kill(-pid, SIGKILL); /* The group that it leads, if any. */
	kill(pid, SIGKILL);
}

static void watch_over(const struct strays *strays, struct guard_report *report, int io_fd)
{
	sigset_t child_ended;
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	struct pollfd waits[] = { { signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN, 0 },
				  { SOCKET_FD, POLLIN, 0 },
				  { strays->fd, POLLIN, 0 } };
	for (bool dismissed = false; !dismissed || !report->tree_is_gone; reap(report, io_fd)) {
		struct signalfd_siginfo info;
		if (dismissed)
			procfs_search_children(getpid(), kill_child, NULL);
		poll(waits, dismissed ? 1 : 3, dismissed ? SWEEP_EVERY_MS : -1);
		dismissed |= waits[1].revents != 0;
		if (!dismissed && waits[2].revents & POLLIN)
			strays_answer(strays);
		while (read(waits[0].fd, &info, sizeof info) > 0)
			continue;
	}
}

/* Not signal(), which refuses glibc's own two, though its posix_spawn leaves them ignored. */
static void reset_signals(void)
{
	static const unsigned long default_action[8]; /* All zeros on any architecture. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
}

static int be_guard(const struct guard_order *order, int socket_fd)
{
	_Alignas(16) char stack[LAUNCH_STACK_BYTES];
	struct launch launch = { .order = order };
	reset_signals();
	setpgid(0, 0); /* Out of reach of a kill that is meant for netbench's whole group. */
	leave_terminal();
	prctl(PR_SET_NAME, "netbench-guard");
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || !arrange_descriptors(order, socket_fd))
		return 1;

	struct strays strays = strays_watch(order->environment);

	/* Dropping root made us untraceable. Sharing memory keeps its teardown off the clock. */
	int was_dumpable = prctl(PR_GET_DUMPABLE);
	prctl(PR_SET_DUMPABLE, 1);
	scoped_fd int io_fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
	if (clone(launch_command, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &launch) <
	    0)
		return 1;
	prctl(PR_SET_DUMPABLE, was_dumpable == 1);
	if (!launch.report.exec_ns) /* It was killed while it waited. */
		launch.report.exec_ns = clock_now_ns();
	send_report(&launch.report);
	watch_over(&strays, &launch.report, io_fd);
	return 0;
}

/* Being born in a cgroup is quick. Moving into one can wait many milliseconds for the kernel. */
static pid_t fork_into(int cgroup_fd)
{
	if (cgroup_fd < 0)
		return fork();
	struct clone_args how = { .flags = CLONE_INTO_CGROUP,
				  .exit_signal = SIGCHLD,
				  .cgroup = (uint64_t)cgroup_fd };
	pid_t pid = (pid_t)syscall(SYS_clone3, &how, sizeof how);
	if (pid >= 0)
		return pid;
	pid = fork(); /* Before Linux 5.7, and under container runtimes that forbid clone3. */
	if (pid == 0 && write_text_at(cgroup_fd, "cgroup.procs", "0") < 0)
		_exit(1);
	return pid;
}

static bool receive(struct guard *guard, int flags)
{
	struct guard_report report;
	ssize_t got;
	do
		got = recv(guard->socket_fd, &report, sizeof report, flags);
	while (got < 0 && errno == EINTR);
	if (got == sizeof report)
		guard->report = report;
	else if (got >= 0 || errno != EAGAIN)
		guard->lost = !guard->report.tree_is_gone;
	return got == sizeof report;
}

int guard_start(struct guard *guard, const struct guard_order *order, struct error *err)
{
	int ends[2];
	sigset_t all, before;
	*guard = (struct guard){ 0 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(err, "cannot start a process: %m");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork_into(order->cgroup_fd);
	if (pid == 0)
		_exit(be_guard(order, ends[1]));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close_descriptor(&ends[1]);
	if (pid < 0) {
		close_descriptor(&ends[0]);
		return error_system(err, "cannot start a process: %m");
	}
	*guard = (struct guard){ .pid = pid, .socket_fd = ends[0] };
	if (receive(guard, 0))
		return 0;
	guard_close(guard);
	return error_system(err,
			    "cannot start a process%s; check the limits on processes and files",
			    order->cgroup_fd < 0 ? "" : " in the run's cgroup");
}

void guard_release(struct guard *guard)
{
	send(guard->socket_fd, "", 1, MSG_NOSIGNAL);
}

void guard_read(struct guard *guard)
{
	while (receive(guard, MSG_DONTWAIT))
		continue;
}

void guard_kill_tree(struct guard *guard)
{
	shutdown(guard->socket_fd, SHUT_WR);
}

void guard_close(struct guard *guard)
{
	if (!guard->pid)
		return;
	kill(guard->pid, SIGKILL);
	while (waitpid(guard->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	close_descriptor(&guard->socket_fd);
	guard->pid = 0;
}
