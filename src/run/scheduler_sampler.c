/*
 * Reads what the scheduler counts for each thread: its time on a core, and its time waiting for
 * one. Nothing is stopped. The counts are exact but late, since a wait is counted only when it is
 * over, and a turn on a core only at a timer tick. So each thread keeps the stretches that its
 * counts have not yet accounted for, and what it is credited with fills the latest of those.
 */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/thread.h"
#include "run/sampler.h"

#define REST_PER_WORK 100
#define SHORTEST_SLICE_S 0.001
#define GAPS_MAX 32
#define MOMENTS_MAX 500

struct gap {
	double from_s, to_s;
};

struct followed_thread {
	struct thread thread;
	int64_t last_listed; /* In which round. */
	struct gap gaps[GAPS_MAX];
	size_t gap_count;
	double counted_until_s;
};

struct scheduler {
	struct live_run *live;
	struct map threads; /* By id. */
	struct time_slices slices;
	int64_t round;
	double now_s;
	pid_t listing;
	bool any_ready, any_on_disk, turnover;
	bool blocked_on_disk; /* When all threads were last seen to be blocked. */
	bool has_counts, stopped;
};

static double seconds_now(const struct scheduler *scheduler)
{
	return seconds_from_ns(clock_now_ns() - scheduler->live->zero_ns);
}

static struct followed_thread *follow(struct scheduler *scheduler, pid_t pid, pid_t tid)
{
	struct map_entry *entry = map_put(&scheduler->threads, &tid, sizeof tid);
	if (!entry->value) {
		struct followed_thread *followed = entry->value = xcalloc(1, sizeof *followed);
		thread_open(&followed->thread, pid, tid);
		scheduler->turnover = true;
	}
	return entry->value;
}

/* All that were not listed in this round. */
static void forget_ended(struct scheduler *scheduler)
{
	for (struct map_entry *entry = map_next(&scheduler->threads, NULL), *next; entry;
	     entry = next) {
		struct followed_thread *followed = entry->value;
		next = map_next(&scheduler->threads, entry);
		if (followed->last_listed == scheduler->round)
			continue;
		map_remove(&scheduler->threads, &followed->thread.tid, sizeof(pid_t));
		thread_close(&followed->thread);
		free(followed);
		scheduler->turnover = true;
	}
}

static void add_gap(struct followed_thread *followed, double now_s)
{
	struct gap *gaps = followed->gaps;
	if (followed->gap_count == GAPS_MAX)
		memmove(gaps, gaps + 1, --followed->gap_count * sizeof *gaps);
	if (!followed->gap_count || gaps[followed->gap_count - 1].to_s < followed->counted_until_s)
		gaps[followed->gap_count++].from_s = followed->counted_until_s;
	gaps[followed->gap_count - 1].to_s = followed->counted_until_s = now_s;
}

static void fill_gaps(struct time_slices *slices, struct followed_thread *followed,
		      enum thread_time kind, int64_t counted_ns)
{
	for (double left_s = seconds_from_ns(counted_ns); left_s > 0 && followed->gap_count;) {
		struct gap *gap = &followed->gaps[followed->gap_count - 1];
		double from_s = fmax(gap->from_s, gap->to_s - left_s);
		time_slices_add(slices, kind, from_s, gap->to_s);
		left_s -= gap->to_s - gap->from_s;
		gap->to_s = from_s;
		followed->gap_count -= left_s >= 0;
	}
}

static void count_thread(struct scheduler *scheduler, struct followed_thread *followed)
{
	struct thread *thread = &followed->thread;
	int64_t run_ns = thread->run_ns, core_wait_ns = thread->core_wait_ns;
	thread_look(thread);
	add_gap(followed, scheduler->now_s);
	fill_gaps(&scheduler->slices, followed, TIME_ON_CORE, thread->run_ns - run_ns);
	fill_gaps(&scheduler->slices, followed, TIME_READY, thread->core_wait_ns - core_wait_ns);
}

static void look_at_thread(void *user, pid_t tid)
{
	struct scheduler *scheduler = user;
	struct followed_thread *followed = follow(scheduler, scheduler->listing, tid);
	followed->last_listed = scheduler->round;
	count_thread(scheduler, followed);
	scheduler->any_ready |= followed->thread.state == 'R';
	scheduler->any_on_disk |= followed->thread.state == 'D';
}

/* A slice stays open, and grows with each thread that ends, until the next round closes it. */
static struct time_slice *slice_until(struct scheduler *scheduler, double now_s)
{
	struct time_slice *open = &scheduler->slices.items[scheduler->slices.count - 1];
	open->end_s = scheduler->now_s = fmax(now_s, open->start_s);
	return open;
}

/* The last chance for a thread's counts, and the only one if its life was short. */
static void on_thread_exit(void *user, pid_t tid)
{
	struct scheduler *scheduler = user;
	if (scheduler->stopped || !scheduler->live->zero_ns)
		return;
	slice_until(scheduler, seconds_now(scheduler));
	count_thread(scheduler, follow(scheduler, tid, tid));
	scheduler->turnover = true;
}

static void look_at_all(struct scheduler *scheduler)
{
	struct live_run *live = scheduler->live;
	struct time_slice *slice = slice_until(scheduler, seconds_now(scheduler));
	scheduler->round++;
	scheduler->any_ready = scheduler->any_on_disk = false;
	job_update_tree(&live->job);
	array_each(process, &live->job.tree) {
		scheduler->listing = process->pid;
		procfs_each_thread(process->pid, look_at_thread, scheduler);
	}
	forget_ended(scheduler);
	if (!scheduler->any_ready && live->job.tree.count)
		scheduler->blocked_on_disk = scheduler->any_on_disk;
	slice->disk_share = scheduler->blocked_on_disk;
	slice->rss_bytes = rss_meter_take_high(&live->memory);
	slice->turnover = scheduler->turnover;
	scheduler->turnover = false;
}

/* Asks of our own thread, since a short case may be gone before the first look. */
static bool kernel_keeps_counts(void)
{
	struct thread own;
	thread_open(&own, getpid(), gettid());
	thread_look(&own);
	bool has_counts = own.turns > 0;
	thread_close(&own);
	return has_counts;
}

static void *start(struct live_run *live)
{
	struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
	pid_t pid = live->job.guard.report.command_pid;
	scheduler->live = live;
	scheduler->has_counts = kernel_keeps_counts();
	thread_look(&follow(scheduler, pid, pid)->thread); /* What came before the exec is ours. */
	time_slices_extend(&scheduler->slices, 0);
	if (live->job.watch)
		watch_on_thread_exit(live->job.watch, on_thread_exit, scheduler);
	return scheduler;
}

static int64_t sample(void *state)
{
	struct scheduler *scheduler = state;
	int64_t start_ns = clock_now_ns();
	look_at_all(scheduler);
	time_slices_extend(&scheduler->slices, scheduler->now_s);
	return sampler_due_after(REST_PER_WORK * (clock_now_ns() - start_ns));
}

static void note_spans(void *state)
{
	struct scheduler *scheduler = state;
	const struct time_slice *open = &scheduler->slices.items[scheduler->slices.count - 1];
	if (scheduler->live->run->measure && !job_has_exited(&scheduler->live->job) &&
	    seconds_now(scheduler) - open->start_s >= SHORTEST_SLICE_S)
		sample(scheduler);
}

static void stop(void *state, enum ending ending)
{
	struct scheduler *scheduler = state;
	const struct live_run *live = scheduler->live;
	look_at_all(scheduler);
	scheduler->stopped = true;
	if (ending != ENDING_EXIT)
		return;
	/* We may have heard of the exit late, and nothing was done since. */
	double exit_s = seconds_from_ns(live->job.guard.report.exit_ns - live->zero_ns);
	struct time_slice *last = slice_until(scheduler, exit_s);
	last->compute_s = fmin(last->compute_s, last->end_s - last->start_s);
	last->core_wait_s = fmin(last->core_wait_s, last->end_s - last->start_s - last->compute_s);
}

static void list_moments(struct time_slices *slices, double total_s, struct time_report *report)
{
	time_slices_merge(slices, MOMENTS_MAX);
	array_each(slice, slices)
		if (slice->start_s < total_s && slice->end_s - slice->start_s >= SHORTEST_SLICE_S)
			*array_push(&report->moments) = (struct moment){
				fmin(slice->end_s, total_s),
				slice->rss_bytes ? slice->rss_bytes : UNKNOWN,
				slice->cpu_s / (slice->end_s - slice->start_s),
			};
}

static void finish(void *state, const struct run_timeline *timeline, const struct run_parts *others,
		   void *part)
{
	struct scheduler *scheduler = state;
	struct time_report *report = part;
	struct time_slices *slices = &scheduler->slices;
	const struct figures *whole = &others->cpu.whole;
	struct ledger timed = time_spent_ledger(&others->capture.ledger,
						others->capture.requests_lower_bound == 1);
	time_slices_add_unseen_cpu(slices, whole->user_s + whole->system_s);
	if (scheduler->has_counts &&
	    (!scheduler->live->run->measure || others->marks.measured != UNKNOWN))
		report->division =
			time_spent_divide(slices, &timed, timeline, others->marks.measured);
	list_moments(slices, timeline->total_s, report);
	if (scheduler->has_counts)
		time_spent_name_moments(report->moments.items, report->moments.count, slices,
					&timed, report->division.seconds[ACTIVITY_STARTUP]);
	else /* The kernel was built without them. */
		array_each(moment, &report->moments)
			moment->busy_cores = NAN;
	scheduler->round++;
	forget_ended(scheduler);
	map_free(&scheduler->threads);
	array_free(slices);
	free(scheduler);
}

const struct sampler scheduler_sampler = { start, sample, note_spans, stop, finish };
