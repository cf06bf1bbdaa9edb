#include "profile/profiler.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "process/registers.h"
#include "profile/growth.h"
#include "profile/libraries.h"
#include "profile/lines.h"
#include "profile/perf.h"
#include "profile/versions.h"
#include "profile/walks.h"

#define ROWS_OF_A_KIND 300
#define FEWEST_ROUNDS_A_SECOND 5 /* Of stack samples, to go without a remark. */
#define PERIOD_NS (10 * NS_PER_MS)
/*
 * Looks at many threads slow down, to take under 2% of a core. Those at a few may take 7% while
 * their stacks are deep, since a slower pace would miss the request that follows.
 */
#define PERIOD_PER_COST 75
#define PERIOD_PER_COST_OF_FEW 14
#define FEW_THREADS 8
#define IDLE_THREAD_WEIGHT 0.2
#define SCAN_PAUSE_PER_COST 100
#define LONGEST_SCAN_PAUSE_NS (50 * NS_PER_MS)

struct gil_tallies {
	struct tally observed_s, held_s, waiting_s;
};

struct profiler {
	struct profiler_wishes wishes;
	struct watch *watch;
	struct perf *perf; /* NULL where the kernel refuses. */
	struct observed observed;
	struct lines lines;
	struct libraries libraries;
	struct gil_tallies gil;
	struct growth growth;
	struct versions versions;
	struct walks walks;

	int64_t zero_ns;
	struct look look;  /* The latest, */
	double seconds;	   /* the time that it stands for, */
	bool is_measured;  /* whether that counts, */
	bool is_unsettled; /* and whether walks may yet add to it. */
	int64_t cost_ns, usual_cost_ns, next_scan_ns;
	uint64_t random;
};

/* Not the wall clock, which on a busy machine would call every look expensive. */
static int64_t own_cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static double seconds_now(const struct profiler *profiler)
{
	return seconds_from_ns(clock_now_ns() - profiler->zero_ns);
}

static void on_perf_sample(void *user, pid_t pid, uint64_t address)
{
	struct profiler *profiler = user;
	if (profiler->is_measured)
		libraries_charge(&profiler->libraries, observed_process(&profiler->observed, pid),
				 address, profiler->look.start_s, seconds_from_ns(PERF_PERIOD_NS));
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
		libraries_charge(&profiler->libraries, process, point.instruction,
				 profiler->look.start_s,
				 (double)thread->unsampled_ticks / (double)sysconf(_SC_CLK_TCK));
		thread->unsampled_ticks = 0;
	}
	if (thread && walks_take(process, thread))
		profiler->look.end_s = seconds_now(profiler);
	profiler->cost_ns += own_cpu_ns() - start_ns;
}

struct profiler *profiler_start(pid_t pid, struct watch *watch, struct profiler_wishes wishes)
{
	struct profiler *profiler = xcalloc(1, sizeof *profiler);
	profiler->wishes = wishes;
	profiler->watch = watch;
	profiler->perf = wishes.profile ? perf_open(pid) : NULL;
	profiler->walks = (struct walks){ watch, on_thread_stopped, profiler,
					  watch && wishes.profile, watch && wishes.stacks };
	profiler->usual_cost_ns = PERIOD_NS / PERIOD_PER_COST / 2;
	return profiler;
}

static void count_cpu(struct profiler *profiler, struct observed_thread *thread)
{
	const struct thread *now = &thread->now, *before = &thread->before;
	if (now->system_ticks > before->system_ticks)
		tally_add(&profiler->libraries.kernel_ticks, profiler->look.start_s,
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
	tally_add(&profiler->gil.observed_s, profiler->look.start_s, seconds);
	tally_add(&profiler->gil.held_s, profiler->look.start_s, busiest->gil.holder ? seconds : 0);
	tally_add(&profiler->gil.waiting_s, profiler->look.start_s, waiters * seconds);
}

/* Work that is done once, such as reading a library's symbols, must not slow the looks after it. */
static int64_t next_period_ns(struct profiler *profiler)
{
	int64_t cost_ns = MIN(profiler->cost_ns, 3 * profiler->usual_cost_ns);
	profiler->usual_cost_ns += (cost_ns - profiler->usual_cost_ns) / 4;
	profiler->cost_ns = 0;
	double threads = 0;
	array_each(process, &profiler->observed.processes)
		array_each(thread, &(*process)->threads)
			threads += thread->now.may_have_run ? 1 : IDLE_THREAD_WEIGHT;
	int64_t per_cost = threads <= FEW_THREADS ? PERIOD_PER_COST_OF_FEW : PERIOD_PER_COST;
	/* Uneven, so as not to keep step with a loop of the case's. */
	double period_ns = (double)MAX(PERIOD_NS, profiler->usual_cost_ns * per_cost);
	return (int64_t)(period_ns * (0.75 + random_unit(&profiler->random) / 2));
}

/* A look is complete only once the threads that it asked to stop have done so. */
static void settle_look(struct profiler *profiler)
{
	if (!profiler->is_unsettled)
		return;
	profiler->is_unsettled = false;
	walks_name(&profiler->walks, &profiler->observed);
	lines_note(&profiler->lines, &profiler->observed, profiler->look,
		   profiler->is_measured ? profiler->seconds : 0);
	growth_note(&profiler->growth, &profiler->observed, profiler->is_measured);
}

/* This costs most during imports, and so has a pace of its own. */
static void scan_versions(struct profiler *profiler)
{
	if (clock_now_ns() < profiler->next_scan_ns)
		return;
	int64_t start_ns = own_cpu_ns();
	array_each(process, &profiler->observed.processes)
		if ((*process)->threads.count && (*process)->python.readable)
			versions_scan(&profiler->versions, *process);
	int64_t cost_ns = own_cpu_ns() - start_ns;
	profiler->cost_ns -= cost_ns;
	profiler->next_scan_ns =
		clock_now_ns() + MIN(SCAN_PAUSE_PER_COST * cost_ns, LONGEST_SCAN_PAUSE_NS);
}

static void count_look(struct profiler *profiler)
{
	if (profiler->is_measured)
		count_gil(profiler, profiler->seconds);
	scan_versions(profiler);
	/* Last, as a thread that has been told to stop waits for our return. */
	array_each(process, &profiler->observed.processes)
		array_each(thread, &(*process)->threads)
			if (profiler->is_measured && thread->now.may_have_run)
				count_cpu(profiler, thread);
}

int64_t profiler_look(struct profiler *profiler, const struct process_list *tree, int64_t zero_ns,
		      bool is_measured)
{
	int64_t start_cpu_ns = own_cpu_ns(), start_ns = clock_now_ns();
	settle_look(profiler);
	profiler->zero_ns = zero_ns;
	profiler->is_measured = is_measured;
	if (profiler->perf) /* First, while the mappings of those that have ended are known. */
		perf_drain(profiler->perf, on_perf_sample, profiler);

	double start_s = seconds_now(profiler);
	observed_look(&profiler->observed, tree);
	profiler->seconds = start_s - profiler->look.start_s;
	profiler->look = (struct look){ start_s, seconds_now(profiler) };
	profiler->is_unsettled = true;
	if (profiler->wishes.profile)
		count_look(profiler);
	walks_ask(&profiler->walks, &profiler->observed, is_measured);

	profiler->cost_ns += own_cpu_ns() - start_cpu_ns;
	return start_ns + next_period_ns(profiler);
}

void profiler_stop(struct profiler *profiler)
{
	settle_look(profiler);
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

/* The caller frees it. */
static char *remark_on(const struct profiler *profiler, double measured_s)
{
	int64_t rounds = profiler->walks.rounds;
	if (profiler->wishes.profile && profiler->observed.saw_unknown_python)
		return xstrdup(
			"there is no profile by line, because netbench cannot read this Python; it supports CPython 3.9 to 3.15");
	if (profiler->wishes.profile && !profiler->perf && !profiler->watch)
		return xstrdup(
			"there is no profile by library, because this system refuses perf_event_open and the case is not traced");
	if (profiler->walks.samples_stacks && measured_s > 1 &&
	    (double)rounds < measured_s * FEWEST_ROUNDS_A_SECOND)
		return xasprintf("the stacks were sampled only %s times in %s, because the machine "
				 "was busy or the case has many threads",
				 format_count(rounds).text, format_seconds(measured_s).text);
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

static void report_profile(struct profiler *profiler, const struct profiled_run *run,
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
	keep_largest_rows(report);
	lines_add_sources(&profiler->observed.sites, report);
}

void profiler_finish(struct profiler *profiler, const struct profiled_run *run,
		     struct profile_report *report)
{
	if (profiler->wishes.profile)
		report_profile(profiler, run, report);
	scoped_free char *remark = remark_on(profiler, run->figures.wall_s);
	report->remark = map_intern(&report->strings, remark);
	free_profiler(profiler);
}
