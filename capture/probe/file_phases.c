#include "capture/probe/file_phases.h"

#include <sys/param.h>

#include "base/clock.h"

#define QUEUE_LENGTH (1 << 21) /* Some seconds of the fastest reads. */

static void add_access(struct span_totals *span, const struct queued_access *access)
{
	span->accesses[access->is_write]++;
	span->bytes[access->is_write] += access->bytes;
}

static void sum(struct file_phases *phases, const struct queued_access *access)
{
	size_t low = 0, high = phases->later.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (phases->later.items[middle].start_ns <= access->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	add_access(low ? &phases->later.items[low - 1] : &phases->first, access);
	phases->latest_summed_ns = MAX(phases->latest_summed_ns, access->start_ns);
}

void file_phases_add(struct file_phases *phases, struct queued_access access)
{
	if (phases->queue.count < QUEUE_LENGTH) {
		*array_push(&phases->queue) = access;
		return;
	}
	sum(phases, &phases->queue.items[phases->oldest]);
	phases->queue.items[phases->oldest] = access;
	phases->oldest = (phases->oldest + 1) % QUEUE_LENGTH;
}

void file_phases_add_boundary(struct file_phases *phases, int64_t monotonic_ns)
{
	phases->was_told_too_late |= monotonic_ns <= phases->latest_summed_ns;
	array_push(&phases->later)->start_ns = monotonic_ns;
}

/* A boundary was rounded to a nanosecond, and must still fall in the span that it starts. */
int64_t file_phase_at(const struct run_timeline *run, int64_t monotonic_ns)
{
	return run_timeline_phase_at(run, seconds_from_ns(monotonic_ns - run->zero_ns) + 0.6e-9);
}

static void add_span(struct span_totals *to, const struct span_totals *span)
{
	for (int is_write = 0; is_write < 2; is_write++) {
		to->accesses[is_write] += span->accesses[is_write];
		to->bytes[is_write] += span->bytes[is_write];
	}
}

static void set_figures(struct figures *figures, const struct span_totals *totals, bool missed_some)
{
	if (totals->accesses[0] || !missed_some) {
		figures->file_reads = totals->accesses[0];
		figures->file_bytes_read = totals->bytes[0];
	}
	if (totals->accesses[1] || !missed_some) {
		figures->file_writes = totals->accesses[1];
		figures->file_bytes_written = totals->bytes[1];
	}
}

void file_phases_tally(const struct file_phases *phases, const struct run_timeline *run,
		       bool missed_some, struct run_figures *figures)
{
	scoped_free struct span_totals *totals = xcalloc(run->phase_count + 1, sizeof *totals);
	struct span_totals *whole = &totals[run->phase_count];
	for (size_t i = 0; i <= phases->later.count; i++) {
		const struct span_totals *span = i ? &phases->later.items[i - 1] : &phases->first;
		int64_t phase = file_phase_at(run, span->start_ns);
		if (phase != UNKNOWN)
			add_span(&totals[phase], span);
		add_span(whole, span);
	}
	array_each(access, &phases->queue) {
		int64_t phase = file_phase_at(run, access->start_ns);
		if (phase != UNKNOWN)
			add_access(&totals[phase], access);
		add_access(whole, access);
	}
	while (figures->phases.count < run->phase_count)
		*array_push(&figures->phases) = FIGURES_UNKNOWN;
	set_figures(&figures->whole, whole, missed_some);
	for (size_t i = 0; i < run->phase_count; i++)
		set_figures(&figures->phases.items[i], &totals[i], missed_some);
}

void file_phases_free(struct file_phases *phases)
{
	array_free(&phases->queue);
	array_free(&phases->later);
}
