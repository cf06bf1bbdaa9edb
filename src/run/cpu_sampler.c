/* The CPU time of a process tree and its reads from disk, and their division among the phases. */
#include <fcntl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "run/sampler.h"

struct cpu_time {
	double user_s, system_s;
};

struct cpu_meter {
	struct live_run *live;
	int stat_fd; /* The cgroup's cpu.stat; -1 adds up the processes instead. */
	struct cpu_time before_exec, latest;
	double latest_s;
	ARRAY(struct cpu_time) at_span; /* Used by the start of each span. */
	int64_t disk_bytes;
	ARRAY(int64_t) disk_bytes_at_span;
};

enum { STAT_USER = 14, STAT_SYSTEM, STAT_CHILDREN_USER, STAT_CHILDREN_SYSTEM };

static struct cpu_time read_cgroup(int stat_fd)
{
	char text[1024];
	ssize_t got = pread(stat_fd, text, sizeof text - 1, 0);
	text[MAX(got, 0)] = '\0';
	return (struct cpu_time){ (double)procfs_number(text, "user_usec") / 1e6,
				  (double)procfs_number(text, "system_usec") / 1e6 };
}

static double stat_seconds(const struct procfs_text *stat, int field)
{
	return (double)procfs_stat_field(stat->text, field) / (double)sysconf(_SC_CLK_TCK);
}

static void add_process(struct cpu_time *sum, pid_t pid)
{
	struct procfs_text stat;
	struct timespec exact;
	clockid_t clock;
	if (!procfs_read(pid, "stat", &stat))
		return;
	struct cpu_time own = { stat_seconds(&stat, STAT_USER), stat_seconds(&stat, STAT_SYSTEM) };
	/* Those are cut to hundredths; the process's clock has their exact sum. */
	if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &exact) == 0) {
		double total_s = (double)exact.tv_sec + (double)exact.tv_nsec / 1e9;
		own.system_s =
			own.system_s > 0 ? total_s * own.system_s / (own.user_s + own.system_s) : 0;
		own.user_s = total_s - own.system_s;
	}
	sum->user_s += own.user_s + stat_seconds(&stat, STAT_CHILDREN_USER);
	sum->system_s += own.system_s + stat_seconds(&stat, STAT_CHILDREN_SYSTEM);
}

static struct cpu_time read_processes(struct job *job)
{
	struct cpu_time sum = { job->guard.report.user_s, job->guard.report.system_s };
	array_each(process, &job->tree)
		add_process(&sum, process->pid);
	return sum;
}

/* A process's count includes the children that it has reaped. */
static int64_t read_disk_bytes(const struct job *job)
{
	struct procfs_text io;
	int64_t bytes = job->guard.report.disk_bytes;
	array_each(process, &job->tree)
		if (procfs_read(process->pid, "io", &io))
			bytes += procfs_number(io.text, "read_bytes:");
	return bytes;
}

static void *start(struct live_run *live)
{
	struct cpu_meter *meter = xmalloc(sizeof *meter);
	*meter = (struct cpu_meter){ live, .stat_fd = -1 };
	if (live->cgroup_fd >= 0)
		meter->stat_fd = openat(live->cgroup_fd, "cpu.stat", O_RDONLY | O_CLOEXEC);
	if (meter->stat_fd >= 0)
		meter->before_exec = read_cgroup(meter->stat_fd);
	array_push(&meter->at_span);
	array_push(&meter->disk_bytes_at_span);
	return meter;
}

static void read_meter(void *state)
{
	struct cpu_meter *meter = state;
	const struct marks_report *marks = meter->live->marks;
	struct job *job = &meter->live->job;
	double now_s = seconds_from_ns(clock_now_ns() - meter->live->zero_ns);
	job_update_tree(job);
	int64_t disk_bytes = read_disk_bytes(job);
	meter->disk_bytes = MAX(meter->disk_bytes, disk_bytes);
	struct cpu_time then = meter->latest;
	struct cpu_time now =
		meter->stat_fd >= 0 ? read_cgroup(meter->stat_fd) : read_processes(job);
	now.user_s = MAX(now.user_s - meter->before_exec.user_s, 0);
	now.system_s = MAX(now.system_s - meter->before_exec.system_s, 0);
	/* Processes that end while they are added up can be missed; time never runs back. */
	if (now.user_s + now.system_s < then.user_s + then.system_s && !job_has_exited(job))
		now = then;

	/* Marks are read a little after they were made, and several at a time. */
	while (meter->at_span.count < marks->spans.count) {
		double since_s = marks->spans.items[meter->at_span.count].start_s - meter->latest_s;
		double share = since_s > 0 ? MIN(since_s / (now_s - meter->latest_s), 1) : 0;
		*array_push(&meter->at_span) = (struct cpu_time){
			then.user_s + share * (now.user_s - then.user_s),
			then.system_s + share * (now.system_s - then.system_s),
		};
		*array_push(&meter->disk_bytes_at_span) = meter->disk_bytes;
	}
	meter->latest = now;
	meter->latest_s = now_s;
}

static void stop(void *state, enum ending ending)
{
	(void)ending;
	read_meter(state);
}

/* The kernel revises its split of the sum as it goes: keep the sum, and no part above `limit`. */
static struct cpu_time at_most(struct cpu_time time, struct cpu_time limit)
{
	double total_s = MIN(time.user_s + time.system_s, limit.user_s + limit.system_s);
	double user_s = MIN(MAX(time.user_s, total_s - limit.system_s), limit.user_s);
	return (struct cpu_time){ user_s, MIN(MAX(total_s - user_s, 0), limit.system_s) };
}

static bool kernel_counts_disk_bytes(void)
{
	return access("/proc/self/io", F_OK) == 0;
}

static void divide_disk_bytes(const struct cpu_meter *meter, const struct run_timeline *timeline,
			      struct run_figures *report)
{
	int64_t end_bytes = report->whole.disk_bytes_read = meter->disk_bytes;
	array_each(figures, &report->phases)
		figures->disk_bytes_read = 0;
	for (size_t i = timeline->span_count; i-- > 0;) {
		int64_t begin_bytes = meter->disk_bytes_at_span.items[i];
		report->phases.items[timeline->spans[i].phase].disk_bytes_read +=
			end_bytes - begin_bytes;
		end_bytes = begin_bytes;
	}
}

static void finish(void *state, const struct run_timeline *timeline, const struct run_parts *others,
		   void *part)
{
	(void)others;
	struct cpu_meter *meter = state;
	struct run_figures *report = part;
	struct figures none = FIGURES_UNKNOWN;
	none.wall_s = none.user_s = none.system_s = 0;
	run_figures_init(report, timeline->phase_count, none);
	struct cpu_time end = meter->latest;
	double end_s = report->whole.wall_s = timeline->total_s;
	report->whole.user_s = end.user_s;
	report->whole.system_s = end.system_s;
	for (size_t i = timeline->span_count; i-- > 0;) {
		const struct span *span = &timeline->spans[i];
		struct figures *figures = &report->phases.items[span->phase];
		struct cpu_time begin = at_most(meter->at_span.items[i], end);
		figures->wall_s += end_s - span->start_s;
		figures->user_s += end.user_s - begin.user_s;
		figures->system_s += end.system_s - begin.system_s;
		end = begin;
		end_s = span->start_s;
	}
	if (kernel_counts_disk_bytes())
		divide_disk_bytes(meter, timeline, report);
	close_descriptor(&meter->stat_fd);
	array_free(&meter->disk_bytes_at_span);
	array_free(&meter->at_span);
	free(meter);
}

static void peek(void *state, size_t first, size_t end, struct figures *figures)
{
	const struct cpu_meter *meter = state;
	struct cpu_time after = meter->at_span.items[end];
	struct cpu_time before = at_most(meter->at_span.items[first], after);
	const int64_t *disk_bytes = meter->disk_bytes_at_span.items;
	figures->user_s = after.user_s - before.user_s;
	figures->system_s = after.system_s - before.system_s;
	if (kernel_counts_disk_bytes())
		figures->disk_bytes_read = disk_bytes[end] - disk_bytes[first];
}

const struct sampler cpu_sampler = { start, NULL, read_meter, stop, finish, peek };
