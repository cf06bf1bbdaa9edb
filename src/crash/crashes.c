/*
 * Whether a signal is fatal shows only later: a JVM takes SIGSEGV as routine, and Python's handler
 * prints a traceback and raises it again. So each signal is noted with the registers of its moment,
 * and only a thread that dies of it is put back to that moment and unwound.
 */
#include "crash/crashes.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "process/procfs.h"
#include "process/registers.h"
#include "process/signals.h"
#include "process/unwinder.h"

#define NULL_PAGE_BYTES 4096
#define STACK_REACH_BYTES 65536 /* How far from the stack pointer an overflow may strike. */
#define UNNAMED_MAX 8		/* Each holds its libraries open. */

struct fault { /* The latest of one signal in one process. */
	pid_t pid, tid;
	siginfo_t info;
	siginfo_t earlier; /* The thread's signal before this one; all zeros if none. */
	struct registers registers;
	int64_t time_ns;
	bool reported;
};

struct death {
	struct fault fault;
	siginfo_t cause;
	char *command, *site;
	bool overflowed;
	struct unwinder *unwinder;
	struct call_list calls;
	struct backtrace backtrace;
};

struct crashes {
	struct trace_report *report;
	ARRAY(struct fault) faults;
	ARRAY(struct death) unnamed;
	ARRAY(int64_t) times_ns; /* Of the rows written so far. */
};

struct crashes *crashes_new(struct trace_report *report)
{
	struct crashes *crashes = xcalloc(1, sizeof *crashes);
	crashes->report = report;
	return crashes;
}

static pid_t status_id(pid_t tid, const char *key)
{
	struct procfs_text status;
	procfs_read(tid, "status", &status);
	return (pid_t)procfs_number(status.text, key);
}

static struct fault *fault_of(struct crashes *crashes, pid_t tid, int signal)
{
	pid_t pid = status_id(tid, "Tgid:");
	array_each(fault, &crashes->faults)
		if (fault->pid == pid && fault->info.si_signo == signal)
			return fault;
	struct fault *fault = array_push(&crashes->faults);
	fault->pid = pid;
	fault->info.si_signo = signal;
	return fault;
}

static bool was_sent(const siginfo_t *info)
{
	return info->si_code <= SI_USER;
}

static bool has_address(const siginfo_t *info)
{
	int signal = info->si_signo;
	return !was_sent(info) && info->si_code != SI_KERNEL &&
	       (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL);
}

static siginfo_t latest_signal(const struct crashes *crashes, pid_t tid)
{
	const struct fault *latest = NULL;
	array_each(fault, &crashes->faults)
		if (fault->tid == tid && (!latest || fault->time_ns > latest->time_ns))
			latest = fault;
	return latest ? latest->info : (siginfo_t){ 0 };
}

void crashes_note_signal(struct crashes *crashes, pid_t tid, int signal)
{
	siginfo_t info;
	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return;
	struct fault *fault = fault_of(crashes, tid, signal);
	bool raised_again = fault->tid == tid && was_sent(&info) && info.si_pid == fault->pid;
	if (raised_again)
		return;
	*fault = (struct fault){ fault->pid, tid, info, latest_signal(crashes, tid),
				 .time_ns = clock_now_ns() };
	registers_save(tid, &fault->registers);
	/* Servers such as nginx and gunicorn dismiss their workers with SIGQUIT. */
	fault->reported =
		signal == SIGQUIT && was_sent(&info) && info.si_pid == status_id(tid, "PPid:");
}

/*
 * A process can die in the handler of a fault: the JVM and Rust abort there, and Python's handler
 * stumbles over a corrupt heap. The fault that was being handled is the real news.
 */
static void look_behind_handler(struct death *death)
{
	struct frame_list *frames = &death->backtrace.native;
	size_t handler_frames = 0;
	while (handler_frames < frames->count && !frames->items[handler_frames].interrupted)
		handler_frames++;
	death->cause = death->fault.info;
	if (handler_frames == frames->count || !has_address(&death->fault.earlier))
		return;
	death->cause = death->fault.earlier;
	if (death->cause.si_signo != death->fault.info.si_signo)
		return;
	frames->count -= handler_frames;
	memmove(frames->items, frames->items + handler_frames,
		frames->count * sizeof *frames->items);
}

static char *describe(const struct death *death)
{
	const siginfo_t *info = &death->cause;
	if (info->si_signo != death->fault.info.si_signo)
		return xasprintf("raised by the handler of a %s: %s",
				 signal_name(info->si_signo).text,
				 signal_meaning(info->si_signo, info->si_code));
	if (death->overflowed)
		return xstrdup("stack overflow");
	if (was_sent(info) && info->si_pid && info->si_pid != death->fault.pid)
		return xasprintf("sent by process %d", info->si_pid);
	if (was_sent(info) && info->si_pid && info->si_signo != SIGABRT &&
	    info->si_signo != SIGXFSZ)
		return xstrdup("sent by the process itself");
	bool null = info->si_signo == SIGSEGV && has_address(info) &&
		    (uintptr_t)info->si_addr < NULL_PAGE_BYTES;
	return xasprintf("%s%s", signal_meaning(info->si_signo, info->si_code),
			 null ? ": a null pointer" : "");
}

static void write_row(struct trace_report *report, struct death *death)
{
	look_behind_handler(death);
	const siginfo_t *info = &death->cause;
	struct signal_name signal = signal_name(death->fault.info.si_signo);
	const struct frame *blamed = backtrace_blame(&death->backtrace, death->overflowed);
	struct signature signature =
		backtrace_signature(&death->backtrace, signal.text, death->overflowed);
	scoped_free char *meaning = describe(death);
	scoped_free char *text = blamed ? backtrace_text(&death->backtrace) : NULL;
	scoped_free char *address =
		has_address(info) ? xasprintf("0x%" PRIxPTR, (uintptr_t)info->si_addr) : NULL;
	*array_push(&report->crashes) = (struct crash){
		.pid = death->fault.pid,
		.command = map_intern(&report->strings, death->command),
		.signal = map_intern(&report->strings, signal.text),
		.meaning = map_intern(&report->strings, meaning),
		.fault_address = map_intern(&report->strings, address),
		.place = map_intern(&report->strings, blamed ? blamed->text : NULL),
		.site = map_intern(&report->strings, death->site),
		.signature = map_intern(&report->strings, signature.text),
		.backtrace = map_intern(&report->strings, text),
	};
}

static void name_deaths(struct crashes *crashes)
{
	array_each(death, &crashes->unnamed) {
		unwinder_name(death->unwinder, &death->calls, &death->backtrace);
		write_row(crashes->report, death);
		*array_push(&crashes->times_ns) = death->fault.time_ns;
		backtrace_free(&death->backtrace);
		array_free(&death->calls);
		unwinder_free(death->unwinder);
		free(death->command);
		free(death->site);
	}
	array_free(&crashes->unnamed);
}

static void rewind_to_fault(pid_t tid, struct death *death)
{
	registers_restore(tid, &death->fault.registers);
	if (death->fault.info.si_signo != SIGSEGV || !has_address(&death->fault.info))
		return;
	uint64_t address = (uintptr_t)death->fault.info.si_addr;
	uint64_t stack = registers_stack_pointer(tid);
	uint64_t distance = address > stack ? address - stack : stack - address;
	death->overflowed = stack && distance < STACK_REACH_BYTES;
	registers_undo_call_to(tid, address);
}

void crashes_note_death(struct crashes *crashes, pid_t tid, int signal)
{
	/* Every thread comes by. Where none was seen to get the signal, as under seccomp, any does.
	 */
	struct fault *fault = fault_of(crashes, tid, signal);
	if (fault->reported || (fault->tid && fault->tid != tid) ||
	    crashes->times_ns.count + crashes->unnamed.count == CRASHES_MAX)
		return;
	fault->reported = true;
	if (!fault->tid)
		fault->time_ns = clock_now_ns();
	if (crashes->unnamed.count == UNNAMED_MAX)
		name_deaths(crashes);

	struct death *death = array_push(&crashes->unnamed);
	death->fault = *fault;
	death->command = procfs_command(tid);
	death->unwinder = unwinder_new(NAME_LINES);
	rewind_to_fault(tid, death);
	unwinder_refresh(death->unwinder, tid);
	unwinder_walk(death->unwinder, tid, &death->calls, &death->backtrace);
	death->site = unwinder_site(death->unwinder, tid);
}

void crashes_forget(struct crashes *crashes, pid_t pid)
{
	for (size_t i = crashes->faults.count; i-- > 0;)
		if (crashes->faults.items[i].pid == pid)
			crashes->faults.items[i] = crashes->faults.items[--crashes->faults.count];
}

void crashes_finish(struct crashes *crashes, int64_t zero_ns)
{
	name_deaths(crashes);
	for (size_t i = 0; i < crashes->times_ns.count; i++)
		crashes->report->crashes.items[i].time_s =
			seconds_from_ns(crashes->times_ns.items[i] - zero_ns);
	array_free(&crashes->times_ns);
	array_free(&crashes->faults);
	free(crashes);
}

void crashes_add_untraced(struct trace_report *report, pid_t pid, const char *command, int signal,
			  double time_s)
{
	scoped_free char *copy = xstrdup(command);
	struct death death = { .fault = { .pid = pid }, .command = copy };
	death.fault.info.si_signo = signal;
	write_row(report, &death);
	report->crashes.items[report->crashes.count - 1].time_s = time_s;
}
