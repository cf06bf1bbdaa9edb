/* Keeps the run's memory meter up to date. */
#include <sys/param.h>

#include "base/clock.h"
#include "run/sampler.h"

#define EVERY_NS (10 * NS_PER_MS)
#define AT_LEAST_EVERY_NS (100 * NS_PER_MS)
#define REST_PER_WORK 30 /* Sampling a large tree slows down to keep its share of the time. */

static void *start(struct live_run *live)
{
	return live;
}

static int64_t sample(void *state)
{
	struct live_run *live = state;
	int64_t start_ns = clock_now_ns();
	job_list_tree(&live->job);
	rss_meter_sample(&live->memory, &live->job.tree);
	rss_meter_raise(&live->memory, live->job.largest_ended_rss_bytes);
	int64_t end_ns = clock_now_ns();
	int64_t rest_ns = live->run->memory_limit_bytes ? 0 : REST_PER_WORK * (end_ns - start_ns);
	return end_ns + MIN(MAX(rest_ns, EVERY_NS), AT_LEAST_EVERY_NS);
}

static void stop(void *state, enum ending ending)
{
	(void)ending;
	sample(state);
}

static void finish(void *state, const struct run_timeline *timeline, const struct run_parts *others,
		   void *part)
{
	(void)others;
	(void)timeline;
	struct live_run *live = state;
	struct memory_report *report = part;
	rss_meter_raise(&live->memory, live->job.largest_ended_rss_bytes);
	if (live->memory.peak_bytes && !live->job.guard.report.exec_errno)
		report->peak_bytes = live->memory.peak_bytes;
}

const struct sampler memory_sampler = { start, sample, NULL, stop, finish };
