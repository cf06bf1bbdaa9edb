/*
 * The steps, in the order in which privilege is given up:
 *
 *   1. identify   root learns who typed sudo, and makes the cgroups.
 *   2. split      the keeper stays behind, and from then on takes no input but signals.
 *   3. equip      the worker, still root, enters its cgroup and opens the capture.
 *   4. drop       the worker becomes the user, for good.
 *   5. restore    only now does it take on the user's environment.
 *
 * For a capture, CAP_SYS_NICE outlasts step 4 until live_open has started its thread, or the
 * capture is released. No program that the worker starts inherits it.
 */
#include "keeper/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "keeper/cgroup.h"
#include "keeper/invoker.h"
#include "keeper/tap.h"

#define ANSWER_MAX_BYTES (1 << 20)
#define SUDO_DIED SIGUSR2
#define ORPHAN_GRACE_S 1 /* For the worker to store its run once sudo is gone. */

static sigset_t watched_signals(void)
{
	static const int signals[] = {
		SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGALRM, SUDO_DIED,
	};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
		sigaddset(&set, signals[i]);
	return set;
}

/*
 * Cleans up should the keeper be killed, even with its whole process group: the sweeper has a
 * session of its own, and waits for the end of a pipe that only the keeper holds open.
 */
static pid_t start_sweeper(const struct cgroup *cgroup)
{
	int ends[2];
	if (cgroup->fd < 0 || pipe(ends) < 0)
		return -1;
	pid_t pid = fork();
	if (pid != 0)
		return pid;
	setsid();
	prctl(PR_SET_NAME, "netbench-sweep");
	close(ends[1]);
	char nothing;
	if (read(ends[0], &nothing, 1) == 0)
		cgroup_remove(cgroup);
	_exit(0);
}

/* Passes signals on until the worker ends, and returns its wait status. */
static int watch_worker(pid_t worker)
{
	sigset_t watched = watched_signals();
	int status = 0;
	while (waitpid(worker, &status, WNOHANG) == 0) {
		siginfo_t info;
		int number = sigwaitinfo(&watched, &info);
		if (number < 0 || number == SIGCHLD)
			continue;
		/* What is typed at a terminal reaches the worker by itself. */
		if ((number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL)
			continue;
		if (number == SUDO_DIED)
			alarm(ORPHAN_GRACE_S);
		kill(worker, number == SUDO_DIED ? SIGTERM : number == SIGALRM ? SIGKILL : number);
	}
	return status;
}

static _Noreturn void end_like(int status)
{
	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	sigset_t none;
	sigemptyset(&none);
	prctl(PR_SET_DUMPABLE, 0); /* Or root would write a core file in the user's folder. */
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	sigprocmask(SIG_SETMASK, &none, NULL);
	_exit(128 + WTERMSIG(status));
}

static _Noreturn void keep(pid_t worker, const struct cgroup *cgroup, pid_t sudo)
{
	if (sudo && (prctl(PR_SET_PDEATHSIG, SUDO_DIED) < 0 || getppid() != sudo))
		raise(SUDO_DIED);
	pid_t sweeper = start_sweeper(cgroup);
	int status = watch_worker(worker);
	cgroup_remove(cgroup);
	if (sweeper > 0 && kill(sweeper, SIGKILL) == 0)
		waitpid(sweeper, NULL, 0);
	end_like(status);
}

/* Returns only in the worker, or if there can be none. */
static int split(const struct invoker *invoker, const struct cgroup *cgroup, pid_t sudo,
		 struct error *err)
{
	sigset_t watched = watched_signals(), before;
	signal(SIGCHLD, SIG_DFL); /* Ignored, it would take the worker's status with it. */
	sigprocmask(SIG_BLOCK, &watched, &before);
	pid_t worker = fork();
	if (worker > 0)
		keep(worker, cgroup, invoker->parent_is_sudo ? sudo : 0);
	int result = worker < 0 ? error_system(err, "cannot start the worker: %m") : 0;
	if (worker < 0)
		cgroup_remove(cgroup);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

static int equip(const struct keeper_request *request, const struct invoker *invoker,
		 const struct cgroup *cgroup, int cgroup_errno, struct keeper_grant *grant,
		 struct error *err)
{
	if (cgroup->fd >= 0 && (grant->runs_cgroup_fd = cgroup_enter(cgroup)) < 0)
		cgroup_errno = errno;
	return request->packets ? tap_open(request, invoker->uid == 0, cgroup_errno, grant, err)
				: 0;
}

static int drop_and_restore(const struct invoker *invoker, bool keep_priority_right,
			    struct error *err)
{
	if (invoker_become(invoker, keep_priority_right, err) < 0)
		return -1;
	invoker_restore_environment(invoker);
	return 0;
}

static int start_as_root(const struct keeper_request *request, struct keeper_grant *grant,
			 struct error *err)
{
	scoped_invoker struct invoker invoker = { 0 };
	struct cgroup cgroup;
	pid_t parent = getppid(), keeper = getpid();
	if (invoker_identify(&invoker, err) < 0)
		return -1;
	int cgroup_errno = cgroup_create(&cgroup, invoker.uid, invoker.gid) < 0 ? errno : 0;

	int result = split(&invoker, &cgroup, parent, err);
	if (result == 0)
		result = equip(request, &invoker, &cgroup, cgroup_errno, grant, err);
	cgroup_close(&cgroup);
	if (drop_and_restore(&invoker, grant->pcap, err) < 0 || result < 0)
		return -1;
	/* Only now, since a change of user clears it. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != keeper)
		return error_system(err, "netbench's supervising process was killed");
	return 0;
}

int keeper_start(const struct keeper_request *request, struct keeper_grant *grant,
		 struct error *err)
{
	*grant = (struct keeper_grant){ .runs_cgroup_fd = -1, .flow_map_fd = -1 };
	if (geteuid() != 0 && request->packets == PACKETS_REQUIRED)
		return error_system(
			err, "capturing packets needs root; run it with sudo, or " USE_THE_PROBE);
	if (geteuid() != 0 || start_as_root(request, grant, err) == 0)
		return 0;
	keeper_release(grant);
	return -1;
}

void keeper_release_capture(struct keeper_grant *grant)
{
	if (grant->pcap) {
		pcap_close(take(grant->pcap));
		invoker_give_up_priority_right();
	}
	close_descriptor(&grant->flow_map_fd);
}

void keeper_release(struct keeper_grant *grant)
{
	keeper_release_capture(grant);
	close_descriptor(&grant->runs_cgroup_fd);
}

int keeper_drop_privilege(struct error *err)
{
	scoped_invoker struct invoker invoker = { 0 };
	if (geteuid() != 0)
		return 0;
	return invoker_identify(&invoker, err) < 0 ? -1 : drop_and_restore(&invoker, false, err);
}

static _Noreturn void answer_as_user(const struct invoker *invoker, keeper_question *ask,
				     const void *context, int fd)
{
	struct strlist words = { 0 };
	struct error err;
	if (drop_and_restore(invoker, false, &err) < 0)
		_exit(error_print(&err));
	ask(context, &words);
	array_each(word, &words)
		if (write_all(fd, *word, strlen(*word) + 1) < 0)
			_exit(EXIT_CANNOT);
	_exit(EXIT_OK);
}

int keeper_ask_as_user(keeper_question *ask, const void *context, struct strlist *words,
		       struct error *err)
{
	scoped_invoker struct invoker invoker = { 0 };
	scoped_buffer struct buffer answer = { 0 };
	int ends[2], status = 0;
	if (geteuid() != 0) {
		ask(context, words);
		return 0;
	}
	if (invoker_identify(&invoker, err) < 0)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(err, "cannot make a pipe: %m");
	signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	if (child == 0) {
		close(ends[0]);
		answer_as_user(&invoker, ask, context, ends[1]);
	}
	close(ends[1]);
	int outcome = read_all(ends[0], ANSWER_MAX_BYTES, &answer);
	close(ends[0]);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0 || outcome < 0)
		return error_system(
			err,
			"the process that checks your files before the capture starts has failed");
	for (size_t at = 0; at < answer.length; at += strlen(answer.data + at) + 1)
		strlist_add(words, answer.data + at);
	return 0;
}
