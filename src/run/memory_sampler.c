/* Keeps the run's memory meter up to date, and tells which span each reading belongs to. */
#include <sys/param.h>

#include "base/clock.h"
#include "run/sampler.h"

#define REST_PER_WORK 30

struct span_peaks {
	struct live_run *live;
	ARRAY(int64_t) bytes; /* For each span. */
	size_t span;	      /* At the last reading, */
	double read_s;	      /* and its time. */
};

static void *start(struct live_run *live)
{
	struct span_peaks *peaks = xcalloc(1, sizeof *peaks);
	peaks->live = live;
	return peaks;
}

static void raise_peak(struct span_peaks *peaks, size_t span, int64_t bytes)
{
	while (peaks->bytes.count <= span)
		array_push(&peaks->bytes);
	peaks->bytes.items[span] = MAX(peaks->bytes.items[span], bytes);
}

/* The span that had most of the time since the last reading. */
static size_t span_since_reading(const struct span_peaks *peaks, double now_s)
{
	const struct marks_report *marks = peaks->live->marks;
	size_t longest = peaks->span;
	double longest_s = 0;
	for (size_t i = marks->spans.count; i-- > peaks->span;) {
		double start_s = fmax(marks->spans.items[i].start_s, peaks->read_s);
		if (now_s - start_s > longest_s) {
			longest_s = now_s - start_s;
			longest = i;
		}
		now_s = start_s;
	}
	return longest;
}

static void take_reading(void *state)
{
	struct span_peaks *peaks = state;
	struct live_run *live = peaks->live;
	struct rss_meter *meter = &live->memory;
	const struct marks_report *marks = live->marks;
	int64_t peak_before = meter->peak_bytes;
	double now_s = seconds_from_ns(clock_now_ns() - live->zero_ns);
	job_update_tree(&live->job);
	rss_meter_sample(meter, &live->job.tree);
	rss_meter_raise(meter, live->job.largest_ended_rss_bytes);
	if (meter->peak_bytes > peak_before) /* The kernel may have seen a spike that we did not. */
		raise_peak(peaks, span_since_reading(peaks, now_s), meter->peak_bytes);
	for (size_t i = peaks->span; i < marks->spans.count; i++)
		raise_peak(peaks, i, meter->now_bytes);
	peaks->span = marks->spans.count - 1;
	peaks->read_s = now_s;
}

static int64_t sample(void *state)
{
	struct span_peaks *peaks = state;
	int64_t start_ns = clock_now_ns();
	take_reading(peaks);
	bool may_rest = !peaks->live->run->memory_limit_bytes;
	return sampler_due_after(may_rest ? REST_PER_WORK * (clock_now_ns() - start_ns) : 0);
}

static void stop(void *state, enum ending ending)
{
	(void)ending;
	take_reading(state);
}

static void add_spans(void *state, size_t first, size_t end, struct figures *figures)
{
	const struct span_peaks *peaks = state;
	for (size_t i = first; i < MIN(end, peaks->bytes.count); i++) {
		int64_t bytes = MIN(peaks->bytes.items[i], peaks->live->memory.peak_bytes);
		if (bytes)
			figures->measured_peak_rss_bytes =
				MAX(figures->measured_peak_rss_bytes, bytes);
	}
}

static void finish(void *state, const struct run_timeline *timeline, const struct run_parts *others,
		   void *part)
{
	struct span_peaks *peaks = state;
	struct memory_report *report = part;
	const struct job *job = &peaks->live->job;
	struct rss_meter *meter = &peaks->live->memory;
	if (job->largest_ended_rss_bytes > meter->peak_bytes) {
		rss_meter_raise(meter, job->largest_ended_rss_bytes);
		raise_peak(peaks, others->marks.spans.count - 1, meter->peak_bytes);
	}
	if (meter->peak_bytes && !job->guard.report.exec_errno) {
		run_figures_init(&report->figures, timeline->phase_count, FIGURES_UNKNOWN);
		report->peak_bytes = report->figures.whole.measured_peak_rss_bytes =
			meter->peak_bytes;
		report->runtime_bytes = meter->runtime_bytes;
		for (size_t i = 0; i < timeline->span_count; i++)
			add_spans(peaks, i, i + 1,
				  &report->figures.phases.items[timeline->spans[i].phase]);
	}
	array_free(&peaks->bytes);
	free(peaks);
}

const struct sampler memory_sampler = { start, sample, take_reading, stop, finish, add_spans };
