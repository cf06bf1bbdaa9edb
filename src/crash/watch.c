#include "crash/watch.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "crash/crashes.h"
#include "process/registers.h"
#include "process/signals.h"

#define EVENTS_PER_POLL 64

struct watch {
	struct trace_report report;
	struct crashes *crashes;
	struct stacks *stacks;
	struct map asked;	/* A thread that owes its stack gives its process's id. */
	struct map interrupted; /* The same, for a thread that is to stop for `handler`. */
	watch_stop_fn *handler;
	void *user;
	pid_t asking;
	bool expects_deaths;
	int64_t turnover;
	procfs_visit_fn *on_thread_exit;
	void *exit_user;
	int64_t largest_rss_bytes, stacks_cost_ns, last_kill_ns;
};

struct watch *watch_start(pid_t root)
{
	long options = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
		       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXIT;
	if (ptrace(PTRACE_SEIZE, root, NULL, options) < 0)
		return NULL;
	struct watch *watch = xcalloc(1, sizeof *watch);
	watch->crashes = crashes_new(&watch->report);
	watch->stacks = stacks_new(&watch->report);
	watch->largest_rss_bytes = UNKNOWN;
	return watch;
}

void watch_finish(struct watch *watch, int64_t zero_ns, struct trace_report *report)
{
	if (!watch)
		return;
	crashes_finish(watch->crashes, zero_ns);
	stacks_finish(watch->stacks);
	*report = watch->report;
	map_free(&watch->asked);
	map_free(&watch->interrupted);
	free(watch);
}

static void note_kill(struct watch *watch, int status)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		watch->last_kill_ns = clock_now_ns();
}

/* The last moment at which the thread's memory and registers can be read. */
static void on_exit_stop(struct watch *watch, pid_t tid)
{
	unsigned long message = 0;
	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
	int status = (int)message;
	if (watch->on_thread_exit)
		watch->on_thread_exit(watch->exit_user, tid);
	note_kill(watch, status); /* A large process takes seconds more to be gone. */
	if (WIFSIGNALED(status) && signal_dumps_core(WTERMSIG(status)) && !watch->expects_deaths)
		crashes_note_death(watch->crashes, tid, WTERMSIG(status));

	struct procfs_text text;
	bool leads_process = tgkill(tid, tid, 0) == 0;
	if (leads_process && procfs_read(tid, "status", &text))
		watch->largest_rss_bytes =
			MAX(watch->largest_rss_bytes, procfs_number(text.text, "VmHWM:") * 1024);
}

static void take_stack_if_asked(struct watch *watch, pid_t tid)
{
	pid_t pid = (pid_t)(intptr_t)map_get(&watch->asked, &tid, sizeof tid);
	if (!pid)
		return;
	int64_t start_ns = clock_now_ns();
	map_remove(&watch->asked, &tid, sizeof tid);
	stacks_walk(watch->stacks, pid, tid);
	watch->stacks_cost_ns += clock_now_ns() - start_ns;
}

static void answer_interrupt(struct watch *watch, pid_t tid)
{
	pid_t pid = (pid_t)(intptr_t)map_get(&watch->interrupted, &tid, sizeof tid);
	map_remove(&watch->interrupted, &tid, sizeof tid);
	if (pid)
		watch->handler(watch->user, pid, tid);
}

static void on_stop(struct watch *watch, pid_t tid, int signal, int event)
{
	take_stack_if_asked(watch, tid);
	answer_interrupt(watch, tid);
	if (event == PTRACE_EVENT_STOP && signal == SIGTRAP)
		registers_restart_call(tid);
	if (event == PTRACE_EVENT_EXIT)
		on_exit_stop(watch, tid);
	if (!event && signal_dumps_core(signal))
		crashes_note_signal(watch->crashes, tid, signal);

	/* A process stopped by job control stays so until SIGCONT, as it would without us. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	else
		ptrace(PTRACE_CONT, tid, NULL, (long)(event ? 0 : signal));
}

static void on_gone(struct watch *watch, pid_t tid, int status)
{
	note_kill(watch, status);
	map_remove(&watch->asked, &tid, sizeof tid);
	map_remove(&watch->interrupted, &tid, sizeof tid);
	crashes_forget(watch->crashes, tid);
}

bool watch_poll(struct watch *watch)
{
	for (int events = 0; events < EVENTS_PER_POLL; events++) {
		int status;
		/* __WCLONE passes over ordinary children, yet matches every tracee (Linux 4.7). */
		pid_t tid = waitpid(-1, &status, WNOHANG | (int)__WCLONE);
		if (tid <= 0) {
			int64_t start_ns = clock_now_ns();
			if (!watch->asked.count) {
				stacks_name(watch->stacks);
				watch->stacks_cost_ns += clock_now_ns() - start_ns;
			}
			return false;
		}
		watch->turnover +=
			!WIFSTOPPED(status) || (status >> 16 && status >> 16 != PTRACE_EVENT_STOP);
		if (WIFSTOPPED(status))
			on_stop(watch, tid, WSTOPSIG(status), status >> 16);
		else
			on_gone(watch, tid, status);
	}
	return true;
}

int64_t watch_turnover(const struct watch *watch)
{
	return watch->turnover;
}

void watch_on_thread_exit(struct watch *watch, procfs_visit_fn *visit, void *user)
{
	watch->on_thread_exit = visit;
	watch->exit_user = user;
}

void watch_expect_deaths(struct watch *watch)
{
	watch->expects_deaths = true;
	map_free(&watch->asked);
	map_free(&watch->interrupted);
}

void watch_interrupt(struct watch *watch, pid_t pid, pid_t tid, watch_stop_fn *handler, void *user)
{
	watch->handler = handler;
	watch->user = user;
	if (!map_get(&watch->interrupted, &tid, sizeof tid) &&
	    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
		map_put(&watch->interrupted, &tid, sizeof tid)->value = (void *)(intptr_t)pid;
}

void watch_count_samples(struct watch *watch, pid_t pid, const char *backtrace, int64_t samples)
{
	stacks_count_samples(watch->stacks, pid, backtrace, samples);
}

void watch_begin_round(struct watch *watch, enum naming naming)
{
	map_free(&watch->asked);
	stacks_begin_process(watch->stacks, naming);
}

static void ask_thread(void *user, pid_t tid)
{
	struct watch *watch = user;
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
		map_put(&watch->asked, &tid, sizeof tid)->value = (void *)(intptr_t)watch->asking;
}

void watch_ask_stacks(struct watch *watch, pid_t pid)
{
	watch->asking = pid;
	procfs_each_thread(pid, ask_thread, watch);
}

bool watch_awaits_stacks(const struct watch *watch)
{
	return watch->asked.count > 0;
}

int64_t watch_stacks_cost_ns(const struct watch *watch)
{
	return watch->stacks_cost_ns;
}

int64_t watch_largest_rss_bytes(const struct watch *watch)
{
	return watch->largest_rss_bytes;
}

int64_t watch_last_kill_ns(const struct watch *watch)
{
	return watch->last_kill_ns;
}
