#include "run/measure.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "crash/crashes.h"
#include "process/signals.h"
#include "record/join.h"
#include "run/cpu.h"
#include "run/environment.h"
#include "run/explain.h"
#include "run/marks.h"
#include "run/rss.h"
#include "run/run_cgroup.h"
#include "run/status.h"
#include "run/wakeup.h"

#define FIFO_BYTES 65536
#define FIRST_RSS_NS (2 * NS_PER_MS)
#define RSS_EVERY_NS (10 * NS_PER_MS)
#define RSS_AT_LEAST_EVERY_NS (100 * NS_PER_MS)
#define STACKS_EVERY_NS (50 * NS_PER_MS)
#define STACKS_ALLOWANCE_NS (200 * NS_PER_MS) /* For loading symbols, which happens once. */
#define REST_PER_WORK 30 /* Sampling a large tree slows down to keep its share of the time. */
#define SOURCE_LINES_PATIENCE_NS (3 * NS_PER_S)
#define STACK_PATIENCE_NS (500 * NS_PER_MS)

struct measurement {
	const struct runner_options *options;
	const struct planned_run *run;
	struct result *result;
	struct job job;
	int marks_fd;
	struct marks marks;
	struct cpu_meter cpu;
	struct rss_meter rss;
	size_t spans_told;
	unsigned suspensions; /* Before the run. */
	int64_t zero_ns, next_rss_ns, last_stacks_ns, kernel_kills;
};

/* Our own end is open for writing too, so that the FIFO never reads as ended. */
static int open_marks(const char *path, struct error *err)
{
	remove_tree(path);
	int fd = mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error_system(err, "cannot make the FIFO %s: %m", path) : fd;
}

static void note_spans(struct measurement *m, int64_t now_ns)
{
	const struct result *result = m->result;
	cpu_meter_read(&m->cpu, &m->job, result, seconds_from_ns(now_ns - m->zero_ns));
	for (; m->options->capture && m->spans_told < result->spans.count; m->spans_told++)
		m->options->capture->add_boundary(
			m->options->capture,
			m->zero_ns + llround(result->spans.items[m->spans_told].start_s * 1e9));
}

static void read_marks(struct measurement *m, int64_t not_after_ns)
{
	char bytes[FIFO_BYTES];
	ssize_t got = read(m->marks_fd, bytes, sizeof bytes);
	if (got <= 0)
		return;
	int64_t now_ns = clock_now_ns();
	size_t spans = m->result->spans.count;
	marks_feed(&m->marks, bytes, (size_t)got, MIN(now_ns, not_after_ns));
	if (m->result->spans.count > spans)
		note_spans(m, now_ns);
}

static void sample_memory(struct measurement *m)
{
	int64_t start_ns = clock_now_ns();
	job_list_tree(&m->job);
	rss_meter_sample(&m->rss, &m->job.tree);
	int64_t end_ns = clock_now_ns();
	int64_t rest_ns = m->run->memory_limit_bytes ? 0 : REST_PER_WORK * (end_ns - start_ns);
	m->next_rss_ns = end_ns + MIN(MAX(rest_ns, RSS_EVERY_NS), RSS_AT_LEAST_EVERY_NS);
}

static bool is_over_memory_limit(struct measurement *m)
{
	if (m->job.watch)
		rss_meter_raise(&m->rss, watch_largest_rss_bytes(m->job.watch));
	rss_meter_raise(&m->rss, m->job.guard.report.largest_rss_bytes);
	return m->run->memory_limit_bytes && m->rss.peak_bytes > m->run->memory_limit_bytes &&
	       !m->job.guard.report.exec_errno;
}

/* Returns when the next sample is due. */
static int64_t sample_stacks(struct measurement *m)
{
	const struct result *result = m->result;
	const char *phase =
		result->phases.items[result->spans.items[result->spans.count - 1].phase].phase;
	if (!m->options->sample_stacks || !m->job.watch ||
	    (result->measure && !text_equal(phase, result->measure)))
		return INT64_MAX;
	int64_t rest_ns =
		REST_PER_WORK * (watch_stacks_cost_ns(m->job.watch) - STACKS_ALLOWANCE_NS);
	int64_t due_ns = MAX(m->last_stacks_ns + STACKS_EVERY_NS, m->zero_ns + rest_ns);
	if (clock_now_ns() < due_ns)
		return due_ns;
	m->last_stacks_ns = clock_now_ns();
	watch_begin_round(m->job.watch, STACK_SAMPLE);
	job_list_tree(&m->job);
	array_each(process, &m->job.tree)
		watch_ask_stacks(m->job.watch, process->pid);
	return m->last_stacks_ns + STACKS_EVERY_NS;
}

static enum ending supervise(struct measurement *m)
{
	int64_t deadline_ns = job_deadline_ns(m->run->timeout_s);
	m->next_rss_ns = m->zero_ns + FIRST_RSS_NS;
	m->last_stacks_ns = m->zero_ns;
	while (!job_has_exited(&m->job)) {
		if (runner_was_interrupted())
			return ENDING_INTERRUPT;
		if (wakeup_suspensions() != m->suspensions)
			break;
		if (clock_now_ns() >= deadline_ns)
			return ENDING_TIMEOUT;
		if (clock_now_ns() >= m->next_rss_ns)
			sample_memory(m);
		if (is_over_memory_limit(m))
			return ENDING_MEMORY_LIMIT;
		int64_t stacks_ns = sample_stacks(m);
		if (job_has_exited(&m->job))
			break;
		job_turn(&m->job, MIN(deadline_ns, MIN(m->next_rss_ns, stacks_ns)), m->marks_fd);
		if (!job_has_exited(&m->job))
			read_marks(m, INT64_MAX);
	}
	if (wakeup_suspensions() != m->suspensions)
		return ENDING_SUSPENDED;
	return m->job.guard.lost ? ENDING_GUARD_LOST : ENDING_EXIT;
}

/* A process at a time, so that one set of debug information is in memory. */
static void take_last_stacks(struct measurement *m)
{
	struct watch *watch = m->job.watch;
	int64_t hurry_ns = clock_now_ns() + SOURCE_LINES_PATIENCE_NS;
	job_list_tree(&m->job);
	for (size_t i = 0; i < m->job.tree.count && !runner_was_interrupted(); i++) {
		watch_begin_round(watch, clock_now_ns() < hurry_ns ? STACK_TIMEOUT
								   : STACK_TIMEOUT_HURRIED);
		watch_ask_stacks(watch, m->job.tree.items[i].pid);
		/* Our own work on the stacks is not time spent waiting for them. */
		int64_t until_ns = clock_now_ns() + STACK_PATIENCE_NS - watch_stacks_cost_ns(watch);
		while (watch_awaits_stacks(watch) &&
		       clock_now_ns() < until_ns + watch_stacks_cost_ns(watch))
			job_turn(&m->job, clock_now_ns() + RSS_EVERY_NS, -1);
	}
}

/* Closes the books at the moment of the end: what a case marks while it is killed is not work. */
static const char *stop_clock(struct measurement *m, enum ending ending)
{
	struct result *result = m->result;
	int64_t end_ns = ending == ENDING_EXIT ? m->job.guard.report.exit_ns : clock_now_ns();
	read_marks(m, end_ns);
	const char *skip_reason = marks_finish(&m->marks, end_ns);
	note_spans(m, clock_now_ns());
	result->total_s = MAX(seconds_from_ns(end_ns - m->zero_ns),
			      result->spans.items[result->spans.count - 1].start_s);
	sample_memory(m);
	return skip_reason;
}

static void record_exit(struct measurement *m, enum ending ending)
{
	struct result *result = m->result;
	const struct guard_report *report = &m->job.guard.report;
	if (!report->exit_ns)
		return;
	if (WIFEXITED(report->wait_status)) {
		result->exit_code = WEXITSTATUS(report->wait_status);
		return;
	}
	int signal = WTERMSIG(report->wait_status);
	result->signal = result_keep(result, signal_name(signal).text);
	if (ending != ENDING_EXIT || !signal_dumps_core(signal))
		return;
	/* The run ended at the fault: a core dump and our unwinding are not its time. */
	array_each(crash, &result->crashes)
		if (crash->pid == report->command_pid) {
			result->total_s = MAX(crash->time_s,
					      result->spans.items[result->spans.count - 1].start_s);
			return;
		}
	scoped_free char *command = strlist_shell_line(&m->run->command);
	crashes_add_untraced(result, report->command_pid, command, signal, result->total_s);
}

static bool was_killed_by_kernel(const struct measurement *m)
{
	int status = m->job.guard.report.wait_status;
	bool killed = WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL
					  : WEXITSTATUS(status) == 128 + SIGKILL;
	return killed && rss_kernel_kills() > m->kernel_kills;
}

static void keep_tail(struct measurement *m, int which, const char **tail)
{
	struct output *output = &m->job.context->outputs[which];
	output_drain(output);
	scoped_free char *text = output_take_tail(output);
	*tail = result_keep(m->result, text);
}

static void conclude(struct measurement *m, enum ending ending)
{
	struct result *result = m->result;
	const char *skip_reason = stop_clock(m, ending);
	result->left_running = ending == ENDING_EXIT && m->job.tree.count;
	if (ending == ENDING_TIMEOUT && m->job.watch)
		take_last_stacks(m);
	job_end(&m->job, ending != ENDING_MEMORY_LIMIT);
	bool over_limit = is_over_memory_limit(m);
	watch_finish(take(m->job.watch), m->zero_ns);

	record_exit(m, ending);
	if (m->rss.peak_bytes && !m->job.guard.report.exec_errno)
		result->peak_rss_bytes = m->rss.peak_bytes;
	keep_tail(m, CASE_STDOUT, &result->stdout_tail);
	keep_tail(m, CASE_STDERR, &result->stderr_tail);
	cpu_meter_fill_phases(&m->cpu, result);
	if (ending == ENDING_EXIT && over_limit) /* In a spike between two samples. */
		ending = ENDING_MEMORY_LIMIT;
	else if (ending == ENDING_EXIT && was_killed_by_kernel(m))
		ending = ENDING_KERNEL_OOM;
	status_decide(result, m->run, ending, &m->job.guard.report, skip_reason);
	if (result->status == STATUS_FAILED && !m->options->no_backtrace &&
	    explain_blames_tracing(result->stderr_tail))
		warn_user("sudo, gdb and strace cannot work in a traced case; pass --no-backtrace");
}

static void start_watching(struct measurement *m)
{
	static bool warned;
	if (m->options->no_backtrace)
		return;
	m->job.watch =
		watch_start(m->job.guard.report.command_pid, m->options->sample_stacks, m->result);
	if (!m->job.watch && !warned)
		warn_user(
			"cannot trace the case (%m), so there will be no backtraces and a child's "
			"crash may go unseen; --no-backtrace accepts that");
	warned |= !m->job.watch;
}

static int run_in_cgroup(struct measurement *m, struct job_context *context, int cgroup_fd,
			 struct error *err)
{
	scoped_strlist struct strlist environment = { 0 };
	environment_for_command(m->run, m->options, &environment);
	if (job_start(&m->job, context, &m->run->command, &environment, CASE_STDOUT, cgroup_fd,
		      err) < 0)
		return -1;
	start_watching(m);
	m->kernel_kills = rss_kernel_kills();
	cpu_meter_open(&m->cpu, cgroup_fd);

	m->suspensions = wakeup_suspensions();
	m->zero_ns = clock_now_ns();
	guard_release(&m->job.guard);
	while (!m->job.guard.report.exec_ns && !m->job.guard.lost && !runner_was_interrupted())
		job_turn(&m->job, INT64_MAX, -1);
	m->zero_ns = MAX(m->zero_ns, m->job.guard.report.exec_ns);
	int64_t exec_date_ns = clock_date_ns() - (clock_now_ns() - m->zero_ns);
	m->result->started_at = result_keep(m->result, clock_format_date(exec_date_ns).text);
	marks_begin(&m->marks, m->result, m->zero_ns);
	conclude(m, supervise(m));
	cpu_meter_close(&m->cpu);
	if (m->job.guard.lost)
		return error_system(err, "netbench-guard, the case's parent, was killed");
	return 0;
}

static int begin_capture(const struct runner_options *options, const struct planned_run *run,
			 struct error *err)
{
	if (workspace_write(options->workspace->case_keylog, "", 0) < 0)
		return error_system(err, "cannot write %s: %m", options->workspace->case_keylog);
	return options->capture->begin_run(options->capture, run, err);
}

int measure_command(struct job_context *context, const struct planned_run *run,
		    struct result *result, struct error *err)
{
	const struct runner_options *options = context->options;
	scoped_fd int marks_fd = open_marks(options->workspace->marks, err);
	__attribute__((cleanup(run_cgroup_remove))) struct run_cgroup cgroup = { -1, -1 };
	if (marks_fd < 0 || run_cgroup_create(&cgroup, options->runs_cgroup_fd, err) < 0 ||
	    (options->capture && begin_capture(options, run, err) < 0))
		return -1;

	struct measurement m = { options, run, result, .marks_fd = marks_fd, .spans_told = 1 };
	int status = run_in_cgroup(&m, context, cgroup.fd, err);
	if (!options->capture)
		return status;
	if (!result->spans.count) { /* It never started, yet the capture must be ended. */
		result_enter_phase(result, "start", 0);
		result->total_s = 0;
	}
	struct error later;
	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct run_timeline timeline = result_timeline(result, m.zero_ns);
	if (options->capture->end_run(options->capture, &timeline, &report,
				      status < 0 ? &later : err) < 0)
		status = -1;
	result_join_capture(result, &report);
	environment_hand_back_keys(run, options->workspace);
	return status;
}
