#include "run/supervise.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "crash/crashes.h"
#include "process/signals.h"
#include "run/answer.h"
#include "run/environment.h"
#include "run/explain.h"
#include "run/marks.h"
#include "run/pause.h"
#include "run/sampler.h"

#define FIFO_BYTES 65536
/* What ends a run so soon after a kill follows from it. */
#define OOM_AFTERMATH_NS (10 * NS_PER_S)
#define CONSPICUOUS_KIB (32 * 1024)
#define OOM_HANDICAP 200 /* In thousandths of the memory limit. */
#define OOM_SCORE_ADJ_MAX 1000

struct supervisor {
	struct live_run live;
	struct samplers *samplers;
	struct pause_watch pauses;
	struct marks marks;
	int marks_fd;
	size_t spans_told;
	int64_t oom_kills_before;
};

static void tell_of_new_spans(struct supervisor *s)
{
	const struct marks_report *marks = s->live.marks;
	struct capture_source *capture = s->live.options->capture;
	if (s->spans_told == marks->spans.count)
		return;
	samplers_note_spans(s->samplers);
	for (size_t i = s->spans_told; capture && i < marks->spans.count; i++)
		capture->add_boundary(
			capture, s->live.zero_ns + llround(marks->spans.items[i].start_s * 1e9));
	s->spans_told = marks->spans.count;
}

static void read_marks(struct supervisor *s, int64_t not_after_ns)
{
	char bytes[FIFO_BYTES];
	ssize_t got = read(s->marks_fd, bytes, sizeof bytes);
	if (got > 0)
		marks_feed(&s->marks, bytes, (size_t)got, MIN(clock_now_ns(), not_after_ns));
	tell_of_new_spans(s);
	array_each(question, &s->marks.questions)
		answer_question(&s->live, s->samplers, question);
	s->marks.questions.count = 0;
}

static bool is_over_memory_limit(const struct live_run *live)
{
	return live->run->memory_limit_bytes &&
	       live->memory.peak_bytes > live->run->memory_limit_bytes &&
	       !live->job.guard.report.exec_errno;
}

static enum ending await_ending(struct supervisor *s)
{
	struct job *job = &s->live.job;
	int64_t deadline_ns = job_deadline_ns(s->live.run->timeout_s);
	while (!job_has_exited(job)) {
		if (runner_was_interrupted())
			return ENDING_INTERRUPT;
		if (pause_watch_saw_one(&s->pauses))
			return ENDING_SUSPENDED;
		if (clock_now_ns() >= deadline_ns)
			return ENDING_TIMEOUT;
		int64_t due_ns = samplers_sample(s->samplers);
		if (is_over_memory_limit(&s->live))
			return ENDING_MEMORY_LIMIT;
		if (job_has_exited(job))
			break;
		job_turn(job, MIN(deadline_ns, due_ns), s->marks_fd);
		if (!job_has_exited(job))
			read_marks(s, INT64_MAX);
	}
	return job->guard.lost ? ENDING_GUARD_LOST : ENDING_EXIT;
}

static void start_tracing(struct live_run *live)
{
	static bool warned;
	if (live->options->no_backtrace)
		return;
	live->job.watch = watch_start(live->job.guard.report.command_pid);
	if (!live->job.watch && !warned)
		warn_user(
			"cannot trace the case (%m), so there will be no backtraces and a child process's crash may be missed; --no-backtrace turns this warning off");
	warned |= !live->job.watch;
}

/*
 * For lack of memory the kernel kills the largest process. The ring of a packet capture counts as
 * netbench's own memory, which would make it the victim among many small workers, and lose the run.
 */
static void put_case_first_for_oom_killer(pid_t pid)
{
	struct procfs_text own;
	procfs_read(getpid(), "status", &own);
	if (procfs_number(own.text, "VmRSS:") < CONSPICUOUS_KIB ||
	    !procfs_read(getpid(), "oom_score_adj", &own))
		return;
	scoped_free char *path = xasprintf("/proc/%d/oom_score_adj", pid);
	scoped_free char *score =
		xasprintf("%ld", MIN(strtol(own.text, NULL, 10) + OOM_HANDICAP, OOM_SCORE_ADJ_MAX));
	write_text_at(AT_FDCWD, path, score);
}

static void start_clock(struct supervisor *s, struct command_report *command)
{
	struct live_run *live = &s->live;
	struct guard *guard = &live->job.guard;
	s->oom_kills_before = rss_kernel_kills();
	pause_watch_start(&s->pauses);
	s->samplers = samplers_start(live);
	live->zero_ns = clock_now_ns();
	guard_release(guard);
	while (!guard->report.exec_ns && !guard->lost && !runner_was_interrupted())
		job_turn(&live->job, INT64_MAX, -1);
	s->marks.zero_ns = live->zero_ns = MAX(live->zero_ns, guard->report.exec_ns);
	command->pid = guard->report.command_pid;
	command->started_date_ns = clock_date_ns() - (clock_now_ns() - live->zero_ns);
}

/* Python's multiprocessing and joblib start helpers that end only once their parent has. */
static bool is_python_helper(pid_t pid)
{
	scoped_free char *line = procfs_command(pid);
	return strstr(line, ".resource_tracker import main") ||
	       strstr(line, "multiprocessing.forkserver import main");
}

static bool has_unfinished_work(const struct process_list *tree)
{
	/* In this order, because a process that is ending has lost its command line. */
	array_each(process, tree)
		if (!is_python_helper(process->pid) && !procfs_is_ending(process->pid))
			return true;
	return false;
}

/* Closes the books at the moment of the end: what a case marks while it is killed is not work. */
static void stop_clock(struct supervisor *s, enum ending ending, struct command_report *command)
{
	struct live_run *live = &s->live;
	int64_t end_ns = ending == ENDING_EXIT ? live->job.guard.report.exit_ns : clock_now_ns();
	if (pause_watch_stop(&s->pauses) && ending != ENDING_INTERRUPT)
		ending = ENDING_SUSPENDED;
	read_marks(s, end_ns);
	marks_finish(&s->marks, end_ns);
	tell_of_new_spans(s);
	samplers_stop(s->samplers, ending);
	job_list_tree(&live->job);
	command->ending = ending;
	command->left_running = ending == ENDING_EXIT && has_unfinished_work(&live->job.tree);
	command->total_s =
		MAX(seconds_from_ns(end_ns - live->zero_ns), marks_last_span(live->marks)->start_s);
}

/* The run ended at the fault: a core dump and our unwinding are not its time. */
static void end_at_crash(const struct live_run *live, int signal, struct run_parts *parts)
{
	struct command_report *command = &parts->command;
	array_each(crash, &parts->trace.crashes)
		if (crash->pid == command->pid) {
			command->total_s =
				MAX(crash->time_s, marks_last_span(live->marks)->start_s);
			return;
		}
	scoped_free char *line = strlist_shell_line(&live->run->command);
	crashes_add_untraced(&parts->trace, (pid_t)command->pid, line, signal, command->total_s);
}

static void describe_exit(const struct live_run *live, struct run_parts *parts)
{
	struct command_report *command = &parts->command;
	const struct guard_report *report = &live->job.guard.report;
	command->stdout_tail = job_take_tail(live->job.context, CASE_STDOUT);
	command->stderr_tail = job_take_tail(live->job.context, CASE_STDERR);
	command->failure = explain_exit(report, live->run->command.items[0], command->stdout_tail,
					command->stderr_tail);
	if (!report->exit_ns)
		return;
	if (WIFEXITED(report->wait_status)) {
		command->exit_code = WEXITSTATUS(report->wait_status);
		return;
	}
	int signal = WTERMSIG(report->wait_status);
	command->signal = xstrdup(signal_name(signal).text);
	if (command->ending == ENDING_EXIT && signal_dumps_core(signal))
		end_at_crash(live, signal, parts);
}

/*
 * A lack of memory often shows only afterwards: as a spike between two samples, a pool that fails
 * for its lost worker, or the SIGTERM with which systemd stops a unit after the kernel's kill.
 */
static void look_for_oom(const struct supervisor *s, struct command_report *command)
{
	int64_t killed_ns = s->live.job.outside_kill_ns;
	int64_t end_ns = s->live.zero_ns + ns_from_seconds(command->total_s);
	bool went_wrong = command->ending == ENDING_INTERRUPT ||
			  (command->ending == ENDING_EXIT && command->failure);
	command->had_oom_kill = killed_ns && rss_kernel_kills() > s->oom_kills_before;
	if (command->ending == ENDING_EXIT && is_over_memory_limit(&s->live))
		command->ending = ENDING_MEMORY_LIMIT;
	else if (went_wrong && command->had_oom_kill && end_ns - killed_ns < OOM_AFTERMATH_NS)
		command->ending = ENDING_KERNEL_OOM;
}

/* `status` is the outcome so far: the first error is the one to tell. */
static int end_capture(struct capture_source *capture, const struct run_timeline *timeline,
		       struct capture_report *report, int status, struct error *err)
{
	struct error later;
	if (capture && capture->end_run(capture, timeline, report, status < 0 ? &later : err) < 0)
		return -1;
	return status;
}

int supervise_command(const struct supervision *order, struct run_parts *parts, struct error *err)
{
	const struct planned_run *run = order->run;
	struct supervisor s = { { order->context->options, run, &parts->marks, order->cgroup_fd },
				.marks_fd = order->marks_fd,
				.spans_told = 1 };
	struct job *job = &s.live.job;
	scoped_strlist struct strlist environment = { 0 };
	environment_for_command(run, s.live.options, &environment);
	marks_begin(&s.marks, &parts->marks, run->measure);
	if (job_start(job, order->context, &run->command, &environment, CASE_STDOUT,
		      order->cgroup_fd, err) < 0) {
		struct run_timeline empty = run_parts_timeline(parts, order->run_id, 0);
		return end_capture(s.live.options->capture, &empty, &parts->capture, -1, err);
	}
	put_case_first_for_oom_killer(job->guard.report.command_pid);
	start_tracing(&s.live);
	start_clock(&s, &parts->command);
	stop_clock(&s, await_ending(&s), &parts->command);

	job_end(job, parts->command.ending != ENDING_MEMORY_LIMIT);
	watch_finish(take(job->watch), s.live.zero_ns, &parts->trace);
	describe_exit(&s.live, parts);
	struct run_timeline timeline = run_parts_timeline(parts, order->run_id, s.live.zero_ns);
	if (job->guard.report.tree_is_gone) {
		timeline.rchar = job->guard.report.rchar;
		timeline.wchar = job->guard.report.wchar;
	}
	int status = job->guard.lost
			     ? error_system(err, "netbench-guard, the case's parent, was killed")
			     : 0;
	status = end_capture(s.live.options->capture, &timeline, &parts->capture, status, err);
	samplers_finish(s.samplers, &timeline, parts);
	look_for_oom(&s, &parts->command);
	return status;
}
