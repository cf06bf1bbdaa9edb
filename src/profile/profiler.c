#include "profile/profiler.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "process/registers.h"
#include "profile/growth.h"
#include "profile/libraries.h"
#include "profile/lines.h"
#include "profile/perf.h"
#include "profile/versions.h"

#define ROWS_OF_A_KIND 300
#define PERIOD_NS (10 * NS_PER_MS)
#define PERIOD_PER_COST 45 /* Looks take at most about 2% of a core. */

struct gil_tallies {
	struct tally observed_s, held_s, waiting_s;
};

struct profiler {
	struct watch *watch;
	struct perf *perf; /* NULL where the kernel refuses. */
	struct observed observed;
	struct lines lines;
	struct libraries libraries;
	struct gil_tallies gil;
	struct growth growth;
	struct versions versions;

	double time_s;	  /* Of the latest look, */
	bool is_measured; /* and whether it counts. */
	int64_t cost_ns, usual_cost_ns;
	uint64_t random;
};

struct profiler *profiler_start(pid_t pid, struct watch *watch)
{
	struct profiler *profiler = xcalloc(1, sizeof *profiler);
	profiler->watch = watch;
	profiler->perf = perf_open(pid);
	profiler->usual_cost_ns = PERIOD_NS / PERIOD_PER_COST / 2;
	return profiler;
}

/* Not the wall clock, which on a busy machine would call every look expensive. */
static int64_t own_cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void on_perf_sample(void *user, pid_t pid, uint64_t address)
{
	struct profiler *profiler = user;
	if (profiler->is_measured)
		libraries_charge(&profiler->libraries, observed_process(&profiler->observed, pid),
				 address, profiler->time_s, seconds_from_ns(PERF_PERIOD_NS));
}

static void on_thread_stopped(void *user, pid_t pid, pid_t tid)
{
	struct profiler *profiler = user;
	int64_t start_ns = own_cpu_ns();
	struct observed_process *process = observed_process(&profiler->observed, pid);
	struct observed_thread *thread = observed_thread(process, tid);
	struct stopping_point point = registers_stopping_point(tid);
	/* A thread stops on its way out of the kernel, whose time is not that of the caller. */
	if (thread && point.instruction && !point.was_in_kernel && thread->unsampled_ticks) {
		libraries_charge(&profiler->libraries, process, point.instruction, profiler->time_s,
				 (double)thread->unsampled_ticks / (double)sysconf(_SC_CLK_TCK));
		thread->unsampled_ticks = 0;
	}
	profiler->cost_ns += own_cpu_ns() - start_ns;
}

static void count_cpu(struct profiler *profiler, struct observed_thread *thread)
{
	const struct thread *now = &thread->now, *before = &thread->before;
	if (now->system_ticks > before->system_ticks)
		tally_add(&profiler->libraries.kernel_ticks, profiler->time_s,
			  (double)(now->system_ticks - before->system_ticks));
	if (profiler->perf || !profiler->watch)
		return;
	thread->unsampled_ticks += now->user_ticks - before->user_ticks;
	/* One that waits is left alone: an interrupt would make some system calls fail. */
	if (thread->unsampled_ticks && now->state == 'R' && !thread->waits_for_gil)
		watch_interrupt(profiler->watch, now->pid, now->tid, on_thread_stopped, profiler);
}

/* Each process has a GIL of its own. The one that matters is that of the busiest. */
static void count_gil(struct profiler *profiler, double seconds)
{
	const struct observed_process *busiest = NULL;
	array_each(process, &profiler->observed.processes)
		if ((*process)->has_gil && (*process)->threads.count &&
		    (!busiest || (*process)->recent_cpu_s > busiest->recent_cpu_s))
			busiest = *process;
	if (!busiest)
		return;
	int waiters = 0;
	array_each(thread, &busiest->threads)
		waiters += thread->waits_for_gil;
	tally_add(&profiler->gil.observed_s, profiler->time_s, seconds);
	tally_add(&profiler->gil.held_s, profiler->time_s, busiest->gil.holder ? seconds : 0);
	tally_add(&profiler->gil.waiting_s, profiler->time_s, waiters * seconds);
}

/* Work that is done once, such as reading a library's symbols, must not slow the looks after it. */
static int64_t next_period_ns(struct profiler *profiler)
{
	int64_t cost_ns = MIN(profiler->cost_ns, 3 * profiler->usual_cost_ns);
	profiler->usual_cost_ns += (cost_ns - profiler->usual_cost_ns) / 8;
	profiler->cost_ns = 0;
	/* Uneven, so as not to keep step with a loop of the case's. */
	double period_ns = (double)MAX(PERIOD_NS, profiler->usual_cost_ns * PERIOD_PER_COST);
	return (int64_t)(period_ns * (0.75 + random_unit(&profiler->random) / 2));
}

int64_t profiler_look(struct profiler *profiler, const struct process_list *tree, int64_t zero_ns,
		      bool is_measured)
{
	int64_t start_cpu_ns = own_cpu_ns(), start_ns = clock_now_ns();
	double seconds = seconds_from_ns(start_ns - zero_ns) - profiler->time_s;
	profiler->time_s += seconds;
	profiler->is_measured = is_measured;
	if (profiler->perf) /* First, while the mappings of those that have ended are known. */
		perf_drain(profiler->perf, on_perf_sample, profiler);

	struct look look = { .start_s = seconds_from_ns(clock_now_ns() - zero_ns) };
	observed_look(&profiler->observed, tree);
	look.end_s = seconds_from_ns(clock_now_ns() - zero_ns);
	lines_note(&profiler->lines, &profiler->observed, look, is_measured ? seconds : 0);
	growth_note(&profiler->growth, &profiler->observed, is_measured);
	if (is_measured)
		count_gil(profiler, seconds);
	array_each(process, &profiler->observed.processes)
		if ((*process)->ran && (*process)->python.readable)
			versions_scan(&profiler->versions, *process);
	/* Last, as a thread that has been told to stop waits for our return. */
	array_each(process, &profiler->observed.processes)
		array_each(thread, &(*process)->threads)
			if (is_measured && thread->now.may_have_run)
				count_cpu(profiler, thread);

	profiler->cost_ns += own_cpu_ns() - start_cpu_ns;
	return start_ns + next_period_ns(profiler);
}

static void report_gil(const struct gil_tallies *gil, double startup_s,
		       struct profile_report *report)
{
	double observed_s = tally_since(&gil->observed_s, startup_s);
	if (report->profile_samples < PROFILE_FEWEST_SAMPLES || observed_s <= 0)
		return;
	report->gil_held = MIN(tally_since(&gil->held_s, startup_s) / observed_s, 1);
	report->gil_waiters = tally_since(&gil->waiting_s, startup_s) / observed_s;
}

static int by_kind_and_size(const void *a, const void *b)
{
	const struct profile_row *x = a, *y = b;
	int order = strcmp(x->kind, y->kind);
	if (!order)
		order = (x->seconds < y->seconds) - (x->seconds > y->seconds);
	if (!order)
		order = (x->bytes < y->bytes) - (x->bytes > y->bytes);
	return order ? order : strcmp(x->name, y->name);
}

static void keep_largest_rows(struct profile_report *report)
{
	array_sort(&report->rows, by_kind_and_size);
	size_t kept = 0;
	array_each(row, &report->rows)
		if (kept < ROWS_OF_A_KIND ||
		    strcmp(report->rows.items[kept - ROWS_OF_A_KIND].kind, row->kind) != 0)
			report->rows.items[kept++] = *row;
	report->rows.count = kept;
}

static const char *remark_on(const struct profiler *profiler)
{
	if (profiler->observed.saw_unknown_python)
		return "the profile has no lines for a Python that netbench cannot read; "
		       "it knows CPython 3.9 to 3.15";
	if (!profiler->perf && !profiler->watch)
		return "the profile has no libraries, since perf_event_open is refused here "
		       "and the case is not traced";
	return NULL;
}

static void free_profiler(struct profiler *profiler)
{
	perf_close(profiler->perf);
	observed_free(&profiler->observed);
	lines_free(&profiler->lines);
	libraries_free(&profiler->libraries);
	tally_free(&profiler->gil.observed_s);
	tally_free(&profiler->gil.held_s);
	tally_free(&profiler->gil.waiting_s);
	versions_free(&profiler->versions);
	free(profiler);
}

void profiler_finish(struct profiler *profiler, const struct profiled_run *run,
		     struct profile_report *report)
{
	if (profiler->perf)
		perf_drain(profiler->perf, on_perf_sample, profiler);
	if (profiler->perf || profiler->watch) {
		report->cpu_sampler = profiler->perf ? "perf" : "interrupts";
		libraries_report(&profiler->libraries, &run->figures, run->startup_s, report);
	}
	lines_report(&profiler->lines, &profiler->observed.sites, run, report);
	report_gil(&profiler->gil, run->startup_s, report);
	versions_report(&profiler->versions, report);
	report->remark = remark_on(profiler);
	keep_largest_rows(report);
	lines_add_sources(&profiler->observed.sites, report);
	free_profiler(profiler);
}
