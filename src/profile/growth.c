#include "profile/growth.h"

#include <sys/param.h>

#define NOTABLE_STEP_BYTES (1 << 20)

/* A library's thread or worker process works for the line that waits for it. */
static struct site *site_served(const struct observed_process *process)
{
	for (; process; process = process->parent)
		array_each(thread, &process->threads)
			if (thread->place.site)
				return thread->place.site;
	return NULL;
}

static const struct observed_thread *thread_that_faulted(const struct observed_process *process)
{
	const struct observed_thread *found = NULL;
	int64_t most = 0;
	array_each(thread, &process->threads)
		if (thread->now.faults - thread->before.faults > most) {
			most = thread->now.faults - thread->before.faults;
			found = thread;
		}
	return found;
}

/* Returns the site that is charged with the process's latest step. */
static struct site *take_step(struct observed_process *process)
{
	__typeof__(process->growth) *growth = &process->growth;
	/* A child is born with its parent's pages, and those are no growth. */
	if (!growth->counted_bytes)
		growth->counted_bytes =
			MIN(process->rss_bytes, process->parent ? process->parent->rss_bytes : 0);
	bool was_growing = growth->step_bytes >= NOTABLE_STEP_BYTES;
	growth->step_bytes = process->rss_bytes - growth->counted_bytes;
	growth->counted_bytes = process->rss_bytes;
	growth->grown_bytes += growth->step_bytes;

	/* A line that was allocating at the last look went on until it ended. */
	const struct observed_thread *thread = thread_that_faulted(process);
	struct site *now = thread && thread->place.site ? thread->place.site : site_served(process);
	struct site *charged = was_growing && growth->site ? growth->site : now;
	/* The line is read after the memory, so that look may have seen the sleep that followed. */
	if (was_growing && now == growth->site && thread && thread->wait.kind == WAIT_SLEEP)
		charged = growth->charged;
	if (charged != growth->charged)
		growth->rise_bytes = 0;
	growth->rise_bytes = MAX(growth->rise_bytes + growth->step_bytes, 0);
	growth->site = now;
	growth->charged = charged;
	return charged;
}

struct step {
	struct site *site;
	int64_t bytes;
};

void growth_note(struct growth *growth, struct observed *observed, bool is_measured)
{
	ARRAY(struct step) rises = { 0 };
	int64_t grown_bytes = 0, risen_bytes = 0;
	array_each(item, &observed->processes) {
		struct observed_process *process = *item;
		struct site *site = process->ran ? take_step(process) : NULL;
		if (!process->ran)
			process->growth.step_bytes = 0;
		if (process->threads.count)
			grown_bytes += MAX(process->growth.grown_bytes, 0);
		if (process->growth.step_bytes > 0) {
			*array_push(&rises) = (struct step){ site, process->growth.step_bytes };
			risen_bytes += process->growth.step_bytes;
		}
		if (site && is_measured)
			site->largest_rise_bytes =
				MAX(site->largest_rise_bytes, process->growth.rise_bytes);
		if (!is_measured || (process->ran && site != process->growth.site))
			process->growth.rise_bytes = 0;
	}
	int64_t above_peak_bytes = MIN(grown_bytes - growth->peak_bytes, risen_bytes);
	array_each(rise, &rises)
		if (is_measured && rise->site && above_peak_bytes > 0)
			rise->site->peak_growth_bytes +=
				(int64_t)((double)above_peak_bytes * (double)rise->bytes /
					  (double)risen_bytes);
	growth->peak_bytes = is_measured ? MAX(growth->peak_bytes, grown_bytes) : grown_bytes;
	array_free(&rises);
}

int64_t growth_bytes(const struct site *site)
{
	return MAX(site->peak_growth_bytes, site->largest_rise_bytes);
}
